"""The model that is trained on healthy recordings alone. `pytest -s` prints the manual's figures."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import vibration, write_wav

import edgebear
from edgebear.inference.bundle import PRECISIONS, Bundle

RATE_HZ = 12_000


def test_from_one_healthy_recording_to_an_alarm_in_int8(cli):
    write_wav("healthy.wav", vibration(20, RATE_HZ, 0), RATE_HZ)
    trained = cli("train", "anomaly", "--data", "healthy.wav")
    assert "No faulty recording was tested" in trained.out, trained.err
    bundle = Bundle.open("trained/anomaly")
    assert (bundle.is_users_own, *bundle.manifest.graphs) == (True, *PRECISIONS)
    assert cli("export", "trained/anomaly", "--precision", "int8").status == 0

    days = [vibration(6, RATE_HZ, damage, seed) for seed, damage in enumerate((0, 0.3, 0), 1)]
    path = write_wav("later.wav", np.concatenate(days), RATE_HZ)
    verdicts = cli("run", "--device", path, "--model", "trained/anomaly", "--precision", "int8", "--json").verdicts
    by_model = ["anomaly finds anomaly score over 1" in each["reasons"] for each in verdicts]
    assert by_model == [False] * 8 + [True] * 6 + [False] * 4
    assert [bool(each["alarm"]) for each in verdicts[6:14]] == [False] + [True] * 7


def test_faulty_recordings_are_tested_and_never_learned(cli):
    for label, damage in (("gut", 0), ("defekt", 0.3)):
        Path("d", label).mkdir(parents=True)
        write_wav(f"d/{label}/1.wav", vibration(10, RATE_HZ, damage), RATE_HZ)
    assert "--healthy" in cli("train", "anomaly", "--data", "d").complaint
    assert "no --from" in cli("train", "anomaly", "--data", "d", "--epochs", 3).complaint
    assert cli("train", "anomaly", "--data", "d", "--healthy", "gut").status == 0
    edgebear.train_model("anomaly", data="d/gut", out="alone")
    assert Bundle.open("alone").graph("fp32") == Bundle.open("trained/anomaly").graph("fp32")
    scores = json.loads(cli("evaluate", "trained/anomaly", "--data", "d", "--json").out)["scores"]
    assert scores == {"anomaly_score": {"auroc": 1, "detected": 1, "false_alarms": 0}}


def conditions(data, rig):
    index, column = (data / "uestc/labels.csv", "fault") if rig == "uestc" else (data / "rigs/index.csv", "condition")
    with index.open() as file:
        rows = [(index.parent / row["file"], row[column] == "healthy") for row in csv.DictReader(file)]
    return {path: is_healthy for path, is_healthy in rows if path.parent.name == rig}


@pytest.mark.data
@pytest.mark.parametrize("rig", ["uestc", "rotor", "gearbox", "limerick"])
def test_on_real_machines_beside_the_baseline(rig, data, tmp_path):
    """Both learn the first 70% of each healthy file. Each other stretch is then repeated to fill 20 s."""
    learned, tested = [], []
    for path, is_healthy in conditions(data, rig).items():
        link = tmp_path / "data" / ("healthy" if is_healthy else "faulty") / path.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
        samples, rate_hz = soundfile.read(path, dtype="float32")
        first, rest = np.split(samples, [round(0.7 * len(samples) * is_healthy)])
        learned.append(first)
        tested.append((is_healthy, np.resize(rest, 20 * rate_hz)))
    trained = edgebear.train_model("anomaly", data=tmp_path / "data", out=tmp_path / "model")
    learning = np.concatenate(learned)
    learn_s = max(len(learning) // rate_hz, 60)
    with edgebear.Monitor(
        rate_hz, models=[], velocity_limits="off", learn=learn_s, state=tmp_path / "learned"
    ) as monitor:
        monitor.push(np.resize(learning, (learn_s + 1) * rate_hz))

    model, alarms = edgebear.load(trained.bundle.folder), Counter()
    for number, (is_healthy, samples) in enumerate(tested):
        state = shutil.copytree(tmp_path / "learned", tmp_path / str(number))
        with edgebear.Monitor(rate_hz, models=[model], velocity_limits="off", state=state) as monitor:
            reasons = {reason for verdict in monitor.push(samples) if verdict.alarm for reason in verdict.reasons}
        for source in {"model" if reason.startswith("anomaly") else "baseline" for reason in reasons}:
            alarms[source, "healthy" if is_healthy else "faulty"] += 1
    scores = trained.evaluation.scores["anomaly_score"]
    print(rig, scores, dict(alarms), Counter(is_healthy for is_healthy, _ in tested))
    assert scores["auroc"] >= 0.95
    assert alarms["model", "faulty"] >= 0.8 * sum(not is_healthy for is_healthy, _ in tested)
