"""The whole monitor's benchmark, and its peer's right to stand beside it. No test here asserts a time."""

import itertools
import json
import re
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import pytest

from edgebear.bench import monitoring, peers, power
from edgebear.bench.monitoring import MonitorEntrant
from edgebear.bench.peers import plain_signal
from edgebear.bench.peers.scipy_onnxruntime import ScipyOnnxRuntime


@pytest.fixture
def brief(monkeypatch):
    for name, value in {"LEARN_S": 8, "SETTLING_S": 4, "TIMED_S": 4, "TURN_S": 2}.items():
        monkeypatch.setattr(monitoring, name, value)
    monkeypatch.setattr(monitoring, "QUICK_LOADS", [("damaged", 2)])
    monkeypatch.setattr(monitoring, "FULL_LOADS", [("healthy", 2)])


def only_row(finished):
    assert finished.status == 0, finished.err
    (row,) = json.loads(finished.out)["monitor"]
    return row


@pytest.mark.parametrize(("machine", "last"), [("healthy", ("ok", [])), ("damaged", ("warning", ["outer_race"]))])
def test_the_peer_gives_the_same_verdicts(machine, last):
    said = []
    for runner in ("onnxruntime", "scipy+onnxruntime"):
        entrant = MonitorEntrant(machine, 1, runner, None, 1)
        with closing(entrant.start()) as judge:
            said.append([judge.push(each)[0] for each in itertools.islice(entrant.seconds(), 40)])
    for ours, plain in zip(*said, strict=True):
        assert (plain.status, plain.models.keys()) == (ours.status, ours.models.keys())
        assert astuple(plain.levels)[:5] == pytest.approx(astuple(ours.levels)[:5], rel=0.002)
        assert plain.speed.rpm == pytest.approx(ours.speed.rpm, abs=1)
        for name, answer in ours.models.items():
            assert plain.models[name]["familiar"] == answer["familiar"]
        for own, other in zip(ours.findings, plain.findings, strict=True):
            assert (other.kind, other.confidence) == (own.kind, pytest.approx(own.confidence, abs=0.05))
            assert other.evidence[0].tone.order == pytest.approx(own.evidence[0].tone.order, rel=0.005)
    assert (ours.status, [each.kind for each in ours.findings]) == last


def test_a_row_is_reported_and_compared(cli, brief):
    old = cli("bench", "--monitor", "--json")
    row = only_row(old)
    assert (row["verdict"], row["skipped"], json.loads(old.out)["rows"]) == ("warning outer_race", [], [])
    assert row["speedup"] == pytest.approx(row["peers"]["cpu_us"] / row["ours"]["cpu_us"], rel=0.02)
    assert row["ours"]["transforms"] == pytest.approx(row["ours"]["cpu_us"] / row["rfft_us"], rel=0.02)
    Path("old.json").write_text(old.out)
    shown = " ".join(cli("bench", "--monitor", "--compare", "old.json").out.split())
    assert re.search(r"damaged, 2 channels edgebear onnxruntime [\d,. ]+x scipy\+onnxruntime \d", shown)
    assert re.search(r"Monitor: damaged, 2 channels edgebear onnxruntime Channels in real time [\d, ]+[+-]\d+%", shown)


def test_a_peer_that_misses_the_damage_is_not_shown(cli, brief, monkeypatch):
    demodulate = plain_signal.PlainDemodulation.__call__
    healthy_g = monitoring._signal_g(0.0, 16)[None]
    monkeypatch.setattr(
        plain_signal.PlainDemodulation, "__call__", lambda self, samples: demodulate(self, healthy_g[:, : samples.size])
    )
    row = only_row(cli("bench", "--monitor", "--json"))
    assert (bool(row["ours"]), row["peers"], row["speedup"]) == (True, None, None)
    assert re.fullmatch(r"scipy\+onnxruntime differs in \d+ of 32 verdicts", row["skipped"][0])


def test_full_adds_memory_and_energy(cli, brief, monkeypatch):
    monkeypatch.setattr(power, "measure_draw", lambda call, read_watts: power.Draw(10.0, 8.0))
    row = only_row(cli("bench", "--monitor", "--full", "--json"))
    assert row["ours"]["millijoules"] == pytest.approx(10 * row["ours"]["wall_us"] / 1000, abs=0.001)
    assert 20 < row["ours"]["footprint"]["host_mb"] < 200


def test_on_a_gpu_the_peer_is_cupy_and_torch(cli, brief, stand_in_gpu, monkeypatch):
    class OnHost(ScipyOnnxRuntime):  # PyTorch has no stand-in
        def run(self, windows_g):
            return super().run(windows_g.get())

    monkeypatch.setattr(peers, "create", lambda name, *arguments: OnHost(*arguments))
    row = only_row(cli("bench", "--monitor", "--json"))
    assert (row["runner"], row["peer"], row["skipped"]) == ("tensorrt", "cupy+torch", [])
    assert (row["verdict"], bool(row["speedup"])) == ("warning outer_race", True)
