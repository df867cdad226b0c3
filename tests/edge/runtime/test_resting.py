"""A steady, healthy machine is diagnosed about once a minute, and any other in every stretch."""

import numpy as np
import pytest

import edgebear
from edgebear.runtime import pipeline
from edgebear.sources.simulation import Machine, Simulation

RATE_HZ, STRETCH_S = 8000, 8
OPTIONS = {"rpm": 1797, "bearing": 6205, "learn": 20, "models": []}


@pytest.fixture(scope="module")
def healthy():
    return Simulation(Machine(), RATE_HZ, 0).advance(200 * RATE_HZ, 0)


@pytest.fixture
def looked_s(monkeypatch):
    ends_s, diagnose = [], pipeline.diagnose

    def spy(model, stretches):
        ends_s.extend(round(each.excerpt.end_s) for each in stretches)
        return diagnose(model, stretches)

    monkeypatch.setattr(pipeline, "diagnose", spy)
    return ends_s


def by_seconds(signal, **options):
    with edgebear.Monitor(RATE_HZ, **OPTIONS | options) as monitor:
        return [verdict for second in signal.reshape(-1, RATE_HZ) for verdict in monitor.push(second)]


def test_a_steady_machine_is_looked_at_once_a_minute(healthy, looked_s):
    assert by_seconds(healthy)[-1].status == "ok"
    assert looked_s == [1, 2, 4, 8, 16, 24, 32, 40, 104, 168]


def test_a_long_block_is_spared_the_looks_that_its_seconds_are(healthy, looked_s):
    edgebear.Monitor(RATE_HZ, **OPTIONS).push(healthy)
    assert [each for each in looked_s if each > 64] == [104, 168]


def test_a_change_of_one_decibel_brings_a_look_in_its_own_stretch(healthy, looked_s):
    by_seconds(np.concatenate([healthy[: 56 * RATE_HZ], 1.12 * healthy[56 * RATE_HZ : 80 * RATE_HZ]]))
    assert looked_s[-4:] == [40, 64, 72, 80]


@pytest.mark.parametrize("damage", [0.015, 0.03])
def test_resting_does_not_delay_an_alarm(healthy, monkeypatch, damage):
    signal = np.concatenate([healthy[: 56 * RATE_HZ], Simulation(Machine(), RATE_HZ, 0).advance(24 * RATE_HZ, damage)])
    rested = [each.status for each in by_seconds(signal)]
    monkeypatch.setattr("edgebear.health.resting.LONGEST_REST_S", 0)
    assert rested == [each.status for each in by_seconds(signal)]
    assert rested[-1] == "warning"


def test_the_rest_outlasts_a_restart_but_not_new_options(healthy, looked_s, tmp_path):
    by_seconds(healthy[: 60 * RATE_HZ], state=tmp_path)
    del looked_s[:]
    by_seconds(healthy[60 * RATE_HZ : 80 * RATE_HZ], state=tmp_path)
    assert looked_s == []
    by_seconds(healthy[80 * RATE_HZ : 88 * RATE_HZ], state=tmp_path, bearing=6309)
    assert looked_s == [STRETCH_S]


def test_one_large_block_gives_the_verdicts_of_its_seconds(healthy):
    signal = np.concatenate([healthy[: 124 * RATE_HZ], Simulation(Machine(), RATE_HZ, 0).advance(20 * RATE_HZ, 0.1)])
    whole = edgebear.Monitor(RATE_HZ, **OPTIONS).push(signal)
    assert [(each.status, each.reasons) for each in whole] == [
        (each.status, each.reasons) for each in by_seconds(signal)
    ]
