"""Every command's help, in a terminal and in a pipe, and the version."""

import re
from importlib.metadata import version

import pytest
import typer
from typer import rich_utils

import edgebear
from edgebear.cli.main import app


def commands(command, path=()):
    yield pytest.param(path, command, id=" ".join(path) or "edgebear")
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*path, name))


@pytest.mark.parametrize("in_terminal", [True, False], ids=["terminal", "pipe"])
@pytest.mark.parametrize(("path", "command"), list(commands(typer.main.get_command(app))))
def test_help_shows_every_text_as_it_is_written(cli, monkeypatch, path, command, in_terminal):
    monkeypatch.setattr(rich_utils, "FORCE_TERMINAL", in_terminal)
    monkeypatch.setattr(rich_utils, "MAX_WIDTH", 500)  # so that no text is wrapped
    monkeypatch.setenv("TERM", "xterm")
    finished = cli(*path, "--help")
    assert (finished.status, finished.err, "\x1b[" in finished.out) == (0, "", in_terminal)
    shown = " ".join(re.sub(r"\x1b\[[\d;]*m", "", finished.out).split())
    for text in (command.help, *(each.help for each in command.params if each.help)):
        assert " ".join(text.replace("`", "").split()) in shown


def test_the_version_is_the_installed_one(cli):
    finished = cli("--version")
    assert (finished.status, finished.out) == (0, f"edgebear {version('edgebear')}\n")
    assert edgebear.__version__ == version("edgebear")
