import os

import pytest
from live import Running, Writer


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "pump")
    return tmp_path / "pump"


def tracked(kind, finish):
    made = []

    def make(*arguments, **options):
        made.append(kind(*arguments, **options))
        return made[-1]

    yield make
    for each in made:
        finish(each)


@pytest.fixture
def running():
    yield from tracked(Running, lambda each: each.stop("kill"))


@pytest.fixture
def writer():
    yield from tracked(Writer, Writer.leave)
