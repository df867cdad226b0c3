"""What the benchmark reports, and how it treats its rows. No test here asserts a time."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import torch
from helpers import copy_bundle
from references import SHIPPED_FEATURES, assert_matches_scipy, hard_signals

from edgebear.bench import footprint, suite, timing
from edgebear.bench.peers.library_features import LibraryFeatures
from edgebear.bench.peers.scipy_onnxruntime import ScipyOnnxRuntime
from edgebear.bench.peers.torch_features import torch_features
from edgebear.bench.plan import make_plan
from edgebear.inference.bundle import Bundle
from edgebear.system import hardware


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(suite, "WHOLE_S", 0.002)
    monkeypatch.setattr(suite, "PACE_S", 0.001)
    monkeypatch.setattr(timing, "TURN_S", 0.001)


def report_of(finished):
    assert finished.status == 0, finished.err
    report = json.loads(finished.out)
    return report, {(row["model"], row["runner"], row["precision"]): row for row in report["rows"]}


@pytest.mark.parametrize("features", SHIPPED_FEATURES, ids=repr)
def test_the_peers_features_are_right(features):
    windows = hard_signals(features.window_samples)
    assert_matches_scipy(features, windows, LibraryFeatures(features, np, scipy.fft, scipy.signal)(windows))
    assert_matches_scipy(features, windows, torch_features(features, "cpu")(torch.from_numpy(windows)).numpy())


def test_calls_take_turns():
    order = []
    latencies = timing.take_turns({name: lambda name=name: order.append(name) for name in "ab"}, each_s=0.003)
    assert [name for at, name in enumerate(order) if not at or order[at - 1] != name] == list("ababab")
    assert 0 < latencies["a"].calls <= order.count("a")


def test_ratios_are_to_the_fastest_peer_and_name_its_network(cli):
    report, rows = report_of(cli("bench", "mtl-cnn-lite", "--paced", 3, "--json"))
    ours = rows["mtl-cnn-lite", "onnxruntime", "fp32"]
    assert [each["network"] for each in ours["speedups"]] == ["mtl-cnn-lite", "mtl-cnn"]
    for speedup in ours["speedups"]:
        peers = [rows[speedup["network"], peer, "fp32"] for peer in ("scipy+onnxruntime", "scipy+torch")]
        medians_us = [row["timings"]["1"]["whole"]["p50_us"] for row in (ours, *peers)]
        assert speedup["ratio"] == round(min(medians_us[1:]) / medians_us[0], 2)
    assert ours["paced"]["calls"] == 3
    assert "NVIDIA GPU" in report["unavailable"]["tensorrt"]
    assert {"CPU", "GPU"} <= report["system"].keys()
    assert "onnxruntime" in report["packages"]


def test_compare_shows_what_changed_even_under_another_name(cli, tmp_path):
    old, _ = report_of(cli("bench", "gmm-net-lite", "--json"))
    old["rows"][0]["timings"]["1"]["whole"]["p50_us"] = 1e9
    old["packages"]["onnxruntime"] = "0.1"
    Path("old.json").write_text(json.dumps(old), "utf-16")  # as PowerShell saves it
    copy_bundle("gmm-net-lite", Path())
    shown = " ".join(cli("bench", "bundle", "--compare", "old.json").out.split())
    assert re.search(r"bundle edgebear onnxruntime fp32 p50, µs 1,000,000,000 [\d,]+ -100%", shown)
    assert "onnxruntime was 0.1" in shown
    Path("old.json").write_text("{}")
    assert "not a benchmark's report" in cli("bench", "--compare", "old.json").complaint


def test_without_torch_the_table_still_has_a_peer_and_the_rivals_sizes(cli, monkeypatch):
    monkeypatch.setattr(hardware, "is_installed", lambda module: module == "matplotlib")
    finished = cli("bench", "gmm-net", "--chart", "chart.png")
    for text in ("scipy+onnxruntime", "lstm †", "430,637", "random weights", "The scipy+torch peer needs torch"):
        assert text in finished.out
    assert Path("chart.png").read_bytes().startswith(b"\x89PNG")


def test_a_peer_with_other_answers_is_not_timed(cli, monkeypatch):
    run = ScipyOnnxRuntime.run
    monkeypatch.setattr(ScipyOnnxRuntime, "run", lambda self, windows: run(self, windows * 2))
    _, rows = report_of(cli("bench", "gmm-net-lite", "--json"))
    row = rows["gmm-net-lite", "scipy+onnxruntime", "fp32"]
    assert (row["timings"], "fails its self-check" in row["skipped"][0]) == ({}, True)


def test_full_adds_throughput_and_memory_and_skips_what_will_not_fit(cli, monkeypatch):
    monkeypatch.setattr(hardware, "is_installed", lambda module: False)
    monkeypatch.setattr(footprint, "available_mb", lambda: 200.0)
    _, rows = report_of(cli("bench", "mtl-cnn-lite", "--full", "--precision", "fp32", "--json"))
    ours, peer = rows["mtl-cnn-lite", "onnxruntime", "fp32"], rows["mtl-cnn", "scipy+onnxruntime", "fp32"]
    assert (list(ours["timings"]), list(peer["timings"])) == (["1", "16", "256"], ["1", "16"])
    assert peer["skipped"][0].startswith("batch 256: it needs about")
    # This process holds torch, and the measured one must not inherit its peak.
    assert 20 < ours["footprint"]["host_mb"] < 150


def test_full_times_the_rivals_beside_gmm_net():
    plan = make_plan([Bundle.open("gmm-net")], "auto", None, full=True, threads=1)
    assert {each.model for each in plan.entrants if each.runner == "scipy+torch"} == {
        "gmm-net",
        "lstm",
        "gru",
        "frame-gru",
    }


@pytest.mark.parametrize(("arguments", "cause"), [("--backend torch", "NVIDIA GPU"), ("--chart a.doc", ".png")])
def test_mistakes_get_one_line(cli, arguments, cause):
    assert cause in cli("bench", *arguments.split()).complaint
