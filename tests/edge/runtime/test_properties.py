"""What must hold for any signal, however it is cut up and whatever befalls the sensor."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import neighbour, signal_of
from hypothesis import given, settings
from hypothesis import strategies as st

import edgebear

RATE_HZ = 8000
OWN_MODEL = Path(__file__).parents[2] / "support/released/pump-model"
MACHINE = {"rpm": 1797, "bearing": 6205}
NOISE = np.random.default_rng(0).normal(0, 0.001, 16 * RATE_HZ).astype(np.float32)
DEAD = {
    "stopped": lambda seconds: np.resize(NOISE, seconds * RATE_HZ),
    "flat": lambda seconds: np.ones(seconds * RATE_HZ, np.float32),
    "NaN": lambda seconds: np.full(seconds * RATE_HZ, np.nan, np.float32),
    "neighbour": lambda seconds: neighbour(seconds, -13),
    "clipped": lambda seconds: signal_of(seconds).clip(-0.1, 0.1),
}
SPELLS = DEAD | {
    "healthy": signal_of,
    "loud": lambda seconds: signal_of(seconds, gain_db=12),
    "damaged": lambda seconds: signal_of(seconds, damage=0.3),
}

quick = settings(max_examples=12, derandomize=True, deadline=None, database=None)


def spells(kinds, longest_s=12):
    return st.lists(st.tuples(st.sampled_from(sorted(kinds)), st.integers(1, longest_s)), min_size=1, max_size=5)


def life(chosen):
    return np.concatenate([signal_of(8), *(SPELLS[kind](seconds) for kind, seconds in chosen)])


def substance(verdicts):
    """All but what the clocks say. Numbers may differ in their last digit, as batches of FFTs round differently."""
    flat, numbers = [], []
    for verdict in verdicts:
        fields = json.loads(verdict.to_json(), parse_float=lambda text: numbers.append(float(text)))
        flat.append(fields | {"time": None, "alarm": fields["alarm"] and fields["alarm"] | {"since": None}})
    return flat, numbers


def assert_same(verdicts, expected):
    (flat, numbers), (expected_flat, expected_numbers) = (
        substance([replace(each, offset_s=0, latency_ms=0) for each in side]) for side in (verdicts, expected)
    )
    assert flat == expected_flat
    assert numbers == pytest.approx(expected_numbers, rel=0.01, abs=0.011)


@pytest.fixture(scope="module")
def options():
    return {"learn": "6s", "models": [edgebear.load(OWN_MODEL, "onnxruntime")], **MACHINE}


@quick
@given(spells(SPELLS), st.lists(st.floats(0, 1), max_size=30))
def test_verdicts_do_not_depend_on_the_size_of_the_blocks(options, chosen, places):
    samples, monitor = life(chosen), edgebear.Monitor(RATE_HZ, **options)
    pieces = np.split(samples, sorted(int(place * len(samples)) for place in places))
    verdicts = [verdict for piece in pieces for verdict in monitor.push(piece)]
    assert [each.offset_s for each in verdicts] == list(range(1, len(samples) // RATE_HZ + 1))
    assert_same(verdicts, edgebear.Monitor(RATE_HZ, **options).push(samples))


@quick
@given(spells(SPELLS), st.lists(st.integers(1, 40), min_size=1, max_size=6))
def test_a_restart_at_any_second_changes_nothing(options, chosen, restarts_s):
    samples, verdicts = life(chosen), []
    with tempfile.TemporaryDirectory() as state:
        for piece in np.split(samples, RATE_HZ * np.sort(restarts_s)):
            with edgebear.Monitor(RATE_HZ, state=state, **options) as monitor:
                verdicts += monitor.push(piece)
    assert_same(verdicts, edgebear.Monitor(RATE_HZ, **options).push(samples))


@quick
@given(
    st.sampled_from(["loud", "damaged"]), spells(DEAD, longest_s=70), st.lists(st.booleans(), min_size=5, max_size=5)
)
def test_no_stops_faults_and_restarts_clear_an_alarm(options, trouble, chosen, restarts):
    with tempfile.TemporaryDirectory() as state:
        monitor = edgebear.Monitor(RATE_HZ, state=state, **options)
        raised = monitor.push(life([(trouble, 16)]))[-1]
        assert raised.alarm.severity == "danger"
        for (kind, seconds), is_restarted in zip(chosen, restarts, strict=False):
            if is_restarted:
                monitor.close()
                monitor = edgebear.Monitor(RATE_HZ, state=state, **options)
            for verdict in monitor.push(DEAD[kind](seconds)):
                assert (verdict.alarm, verdict.status in ("ok", "learning")) == (raised.alarm, False)
                assert verdict.fault or not raised.fault
        monitor.close()


@settings(quick, max_examples=30)
@given(spells(SPELLS), st.sampled_from([*DEAD, "loud", "damaged"]), st.integers(5, 20), st.sampled_from([6, 20, 300]))
def test_a_loud_or_dead_signal_never_ends_as_ok(chosen, ending, seconds, learn_s):
    monitor = edgebear.Monitor(RATE_HZ, learn=learn_s, models=[])
    assert monitor.push(signal_of(learn_s + 1))[-1].status == "ok"
    assert monitor.push(life([*chosen, (ending, seconds)]))[-1].status != "ok"
