"""`edgebear.Monitor`, as its page describes it."""

import numpy as np
import pytest
import threadpoolctl
from helpers import signal_of, statuses, write_wav

import edgebear
from edgebear import EdgebearError, Monitor
from edgebear.recording import Block, Recording
from edgebear.runtime import pipeline
from edgebear.runtime.framing import Framer

RATE_HZ = 8000


def test_it_gives_the_verdicts_of_run_and_shares_its_state(cli):
    samples = np.stack([np.append(signal_of(8), signal_of(9, damage=damage)) for damage in (0, 0.3)])
    options = ("--rpm", 1797, "--bearing", 6205, "--learn", "6s", "--json")
    expected = cli("run", "--device", write_wav("a.wav", samples.T, RATE_HZ), *options).verdicts
    with Monitor(RATE_HZ, unit="m/s2", rpm=1797, bearing="6205", learn="6s", state="state") as monitor:
        verdicts = monitor.push(9.80665 * samples)
    assert [(each.channel, each.status, each.reasons) for each in verdicts] == [
        (each["channel"], each["status"], each["reasons"]) for each in expected
    ]
    (finding,) = verdicts[-1].findings
    assert (finding.kind, finding.component, finding.evidence) == ("outer_race", "6205", verdicts[-1].fault.evidence)
    assert verdicts[-1].alarm.since == next(each.time for each in verdicts if each.alarm)
    resumed = cli("run", "--device", "a.wav", "--state", "state", *options).verdicts
    assert [each["status"] for each in resumed[:2]] == ["ok", "danger"]


def test_acknowledging_clears_nothing_a_worse_alarm_asks_again_and_relearning_forgets():
    monitor = Monitor(RATE_HZ, learn=6, models=[], velocity_limits="off")
    first = monitor.push(np.append(signal_of(8), signal_of(6, gain_db=7)))[-1].alarm
    monitor.acknowledge()
    seen = monitor.push(signal_of(1, gain_db=7))[-1].alarm
    worse = monitor.push(signal_of(6, gain_db=15))[-1].alarm
    assert [(each.severity, each.acknowledged) for each in (first, seen, worse)] == [
        ("warning", False),
        ("warning", True),
        ("danger", False),
    ]
    assert first.since == worse.since
    monitor.relearn()
    assert statuses(monitor.push(signal_of(8, gain_db=15))) == ["learning", "ok"]


def test_under_a_second_gets_its_verdict_on_closing_and_nothing_is_taken_after():
    monitor = Monitor(RATE_HZ, model="mtl-cnn-lite", channel=2)
    assert monitor.push(np.stack([signal_of(1)[:4000]] * 2)) == []
    assert [(each.channel, each.offset_s) for each in monitor.close()] == [("2", 0.5)]
    assert monitor.close() == []
    with pytest.raises(EdgebearError, match="closed"):
        monitor.push(signal_of(1))


def test_the_callers_buffer_may_be_used_again():
    monitor, buffer = Monitor(RATE_HZ, models=[]), signal_of(1)[:4000].copy()
    expected = np.tile(buffer, 2).std()
    monitor.push(buffer)
    half, buffer[:] = buffer.copy(), 0
    assert monitor.push(half)[0].levels.rms_g == pytest.approx(expected, rel=0.001)


@pytest.mark.parametrize(
    ("options", "samples", "cause"),
    [
        ({"rmp": 1}, [], "'rmp' is not known. Write 'rpm'"),
        ({"http": 80}, [], "'http' is not known"),
        ({"learn": "soon"}, [], "not a valid duration"),
        ({"sensitivity": "high"}, [], "option 'sensitivity' is wrong"),
        ({}, np.zeros((8000, 3)), r"\[channels, samples\]"),
        ({}, np.zeros((2, 2, 2)), "shaped"),
        ({}, [[1, 2], [1]], "different lengths"),
        ({}, ["a"], "real numbers"),
    ],
)
def test_mistakes_are_named(options, samples, cause):
    with pytest.raises(edgebear.EdgebearError, match=cause):
        Monitor(RATE_HZ, models=[], **options).push(samples)


def test_a_gap_spoils_one_frame_and_no_frame_spans_it():
    framer, signal = Framer(10), Recording(np.arange(15, dtype=np.float32)[None], 10, ("x",))
    blocks = [Block(signal, 0), Block(signal, 99, lost_samples=84), Block(signal, 114)]
    frames = [(each.offset_s, each.samples[0, 0], each.flaw) for block in blocks for each in framer.add(block)]
    assert frames == [(1, 0, None), (10.9, 0, "samples were lost"), (11.9, 10, None), (12.9, 5, None)]


def test_a_loaded_model_that_diagnoses_is_not_loaded_again(monkeypatch):
    models = [edgebear.load("bearing-net")]
    monkeypatch.setattr(edgebear.runtime.setup, "load_all", None)
    with Monitor(RATE_HZ, rpm=1797, bearing="6205", models=models) as monitor:
        assert monitor.push(signal_of(4, damage=0.3))[-1].fault.location == "outer_race"


def test_blas_has_one_thread_during_a_push_and_the_programs_own_afterwards(monkeypatch):
    def threads():
        return [each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"]

    during, measure = [], pipeline.measure
    monkeypatch.setattr(pipeline, "measure", lambda *given: during.append(threads()) or measure(*given))
    monitor = edgebear.Monitor(8000)
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = threads()
        monitor.push(signal_of(1))
        assert threads() == before
    assert min(during[0]) == 1 < min(before)
