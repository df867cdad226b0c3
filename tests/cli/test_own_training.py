import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import write_mat, write_wav

from edgebear import EdgebearError, readers
from edgebear.config.signal import SignalOptions
from edgebear.dsp.resampling import resample
from edgebear.inference.bundle import Bundle
from edgebear.readers import labels
from edgebear.sources.simulation import Machine, Simulation
from edgebear.trainer.designs import DESIGNS
from edgebear.trainer.own import cutting, labelling
from edgebear.trainer.own.data import OwnData, is_own

CLASSES = {"Normal": (Machine(), 0), "Outer race": (Machine(), 0.1), "Kavitation": (Machine(vanes=5, noise_g=0.3), 0)}


def machine_g(label, seconds, rate_hz, seed):
    machine, damage = CLASSES[label]
    return Simulation(machine, rate_hz, seed).advance(round(seconds * rate_hz), damage)


def class_folders(folder, files=3, seconds=3, rate_hz=10_000, seed=0):
    for number, label in enumerate(CLASSES):
        Path(folder, label).mkdir(parents=True, exist_ok=True)
        for each in range(seed, seed + files):
            write_wav(
                Path(folder, label, f"{each}.wav"), machine_g(label, seconds, rate_hz, 100 * number + each), rate_hz
            )
    return Path(folder)


def run_to_failure(folder, seed, snapshots=60, fails=True):
    Path(folder).mkdir(parents=True)
    simulation = Simulation(Machine(), 20_000, seed)
    for number in range(snapshots):
        damage = max(0, number / snapshots - 0.5) ** 2 * 2 * fails
        np.save(Path(folder, f"{number}.npy"), 1 + simulation.advance(4096, damage))


def job(folder, model="mtl-cnn-lite", protocol=None, start=None, **options):
    return OwnData(Path(folder), SignalOptions(**options)).job(DESIGNS[model], protocol, 0, start)


def test_from_class_folders_to_a_model_that_exports_benches_and_runs(cli):
    class_folders("pump")
    trained = cli("train", "mtl-cnn-lite", "--data", "pump", "--epochs", 12)
    assert trained.status == 0, trained.err
    assert all(
        text in trained.out for text in ("recording protocol", "Actual \\ predicted", "too little data to judge")
    )
    assert "It raises an alarm for label Kavitation, label Outer race." in trained.out
    manifest = Bundle.open("trained/mtl-cnn-lite").manifest
    assert (manifest.rate_hz, manifest.heads[0].labels) == (10_000, sorted(CLASSES))
    assert "pump" not in manifest.to_json()

    result = json.loads(cli("evaluate", "trained/mtl-cnn-lite", "--data", "pump", "--json").out)
    assert result["scores"] == manifest.graphs["fp32"].scores
    assert result["scores"]["label"]["f1"] > 0.95
    # A file that was trained on is not tested under another name, and a new one is.
    shutil.copytree("pump", "later")
    for path in Path("later").rglob("*.wav"):
        path.rename(path.with_stem(f"old{path.stem}"))
    class_folders("later", files=1, seed=50)
    later = json.loads(cli("evaluate", "trained/mtl-cnn-lite", "--data", "later", "--json").out)
    assert later["test_windows"] == 2 * result["test_windows"]

    exported = cli("export", "trained/mtl-cnn-lite", "--precision", "int8", "--data", "pump")
    assert "test windows of own recordings" in exported.out
    _, *command = shlex.split(exported.out.splitlines()[-1].removeprefix("  Run"))
    outcomes = {}
    for label in CLASSES:
        verdict = cli(*command, "--device", f"later/{label}/50.wav", "--json").verdicts[-1]
        outcomes[verdict["models"]["mtl-cnn-lite"]["label"]] = (
            verdict["status"],
            (verdict["fault"] or {}).get("location"),
        )
    assert outcomes == {
        "Normal": ("learning", None),
        "Outer race": ("warning", "outer_race"),
        "Kavitation": ("warning", None),
    }
    assert cli("bench", "trained/mtl-cnn-lite").status == 0

    tuned = cli(
        "train", "mtl-cnn-lite", "--data", "later", "--from", "trained/mtl-cnn-lite", "--epochs", 1, "--out", "b"
    )
    assert tuned.status == 0, tuned.err
    assert Bundle.open("b").manifest.training.seen.items() >= manifest.training.seen.items()
    assert Bundle.open("b").manifest.graphs["fp32"].scores["label"]["f1"] > 0.95
    tested = job("later", start=Bundle.open("trained/mtl-cnn-lite")).split.test.recordings
    assert not {cutting.digest(Path(name)) for name in tested} & manifest.training.seen.keys()


def test_a_later_version_keeps_the_classes_and_alarms_of_the_first_or_says_so(cli):
    class_folders("d", files=1)
    train = ("train", "mtl-cnn-lite", "--data", "d", "--epochs", 1)
    assert cli(*train, "--healthy", "Kavitation", "--out", "v1").status == 0
    shutil.rmtree("d/Outer race")
    assert "v1 knows label Outer race, which the new data lacks" in cli(*train, "--from", "v1").complaint
    forgetting = cli(*train, "--from", "v1", "--forget", "--out", "v2")
    assert "does not know label Outer race" in forgetting.err
    assert "It raises an alarm for label Normal." in forgetting.out
    Path("d/labels.csv").write_text("file,fault\nNormal/0.wav,a\nKavitation/0.wav,b")
    assert "v2 knows the head label" in cli(*train, "--from", "v2").complaint


def test_a_health_model_from_runs_to_failure(cli):
    for seed in range(3):
        run_to_failure(f"runs/bearing{seed}", seed)
    trained = cli("train", "gmm-net-lite", "--data", "runs", "--rate", 20_000, "--epochs", 10)
    assert "one run was tested" in trained.out, trained.err
    result = json.loads(cli("evaluate", "trained/gmm-net-lite", "--data", "runs", "--rate", 20_000, "--json").out)
    assert result["scores"] == Bundle.open("trained/gmm-net-lite").manifest.graphs["fp32"].scores
    assert result["scores"]["life_fraction"]["mse"] < result["trivial_scores"]["life_fraction"]["mse"] / 4
    run_to_failure("another", 9)
    verdicts = cli("run", "--device", "another", "--rate", 20_000, "--model", "trained/gmm-net-lite", "--json").verdicts
    assert [verdicts[index]["status"] for index in (10, -1)] == ["learning", "danger"]


def test_a_lone_run_is_split_into_blocks_and_a_sound_one_is_refused(tmp_path):
    run_to_failure(tmp_path / "worn", 0)
    split = job(tmp_path / "worn", "gmm-net-lite", rate_hz=20_000).split
    assert not set(split.test.starts) & {*split.training.starts, *split.validation.starts}
    assert set(split.training.targets["state"]) == {0, 1, 2}
    run_to_failure(tmp_path / "sound", 0, fails=False)
    with pytest.raises(EdgebearError, match="not a run to failure"):
        job(tmp_path / "sound", "gmm-net-lite", rate_hz=20_000)


@pytest.mark.parametrize(
    ("files", "seconds", "rate_hz", "protocol", "expected"),
    [
        (1, 4, 20_000, None, ("time", 20_000, 8192)),
        (2, 4, 20_000, "time", ("time", 20_000, 8192)),
        (2, 2, 48_000, None, ("recording", 25_600, 8192)),
        (8, 0.2, 12_000, None, ("recording", 12_000, 2048)),
        (1, 5, 1000, None, ("time", 1000, 1024)),
    ],
)
def test_any_rate_and_length_is_split_with_no_sample_on_two_sides(
    tmp_path, files, seconds, rate_hz, protocol, expected
):
    made = job(class_folders(tmp_path, files, seconds, rate_hz), protocol=protocol)
    split, length = made.split, made.design.features.window_samples
    assert (made.design.protocol, made.rate_hz, length) == expected
    for earlier, later in (
        (split.training, split.validation),
        (split.training, split.test),
        (split.validation, split.test),
    ):
        for name in set(earlier.recordings) & set(later.recordings):
            assert (
                earlier.starts[earlier.recordings == name].max() + length
                <= later.starts[later.recordings == name].min()
            )
    assert set(split.test.targets["label"]) == {0, 1, 2}
    assert np.ptp(np.bincount(split.training.targets["label"])) <= files


@pytest.mark.parametrize("rate_hz", [20_000, 12_000])
def test_windows_are_those_of_the_whole_signal_and_meet_no_fault(tmp_path, rate_hz):
    samples = machine_g("Outer race", 6, 20_000, 0)
    whole = resample(samples, 20_000, rate_hz)
    samples[70_000] = np.nan
    (signal,) = readers.open_signals(write_wav(tmp_path / "a.wav", samples, 20_000))
    starts = cutting.spread(0, 6 * rate_hz, 4096, 40)
    windows = dict(cutting.cut(signal, rate_hz, 4096, starts))
    assert list(windows) == [start for start in starts if not 3 * rate_hz - 4096 < start < 4 * rate_hz]
    for start, window in windows.items():
        np.testing.assert_allclose(window[100:-100], whole[start + 100 : start + 3996], atol=1e-3)


CLEAN = "file,fault,rpm\na.wav,healthy,800\nsub/b.wav,outer race,800\nc 1.wav,healthy,1000\n"


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("a.wav", "sub/b.wav", "c 1.wav"):
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "Labels.CSV").write_bytes(text if isinstance(text, bytes) else text.encode())
        return {path.name: each for path, each in labels.read(labels.find(tmp_path)).by_recording.items()}

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=,\nLabels of pump 7, January\n# a remark, with a.wav\n\n" + CLEAN.replace("\n", ",,\n\n") + ",,\n",
        CLEAN.replace("file,fault,rpm", "FileName,Fault,RPM")
        .replace("a.wav", "A.WAV")
        .replace("healthy,1", "HEALTHY ,1"),
        CLEAN.replace("sub/", ".\\sub\\").replace("a.wav", "C:\\data\\pump\\a.wav"),
        CLEAN.replace("sub/", "").replace(".wav", ""),
        CLEAN.replace("rpm\n", "rpm\n-,-,1/min\n"),
        CLEAN + "a.wav,healthy,800\n# gone.wav,healthy,800\n",
        'fault,Notes,rpm,path\nhealthy,,800,a.wav\n"outer race","loud, hot",800,sub/b.wav\nhealthy,,1000,c 1.wav',
    ],
    ids=range(11),
)
def test_labels_as_people_save_them(listed, text):
    assert listed(text) == listed(CLEAN)
    assert listed(CLEAN)["b.wav"] == {"fault": "outer race", "rpm": "800"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_labels_keep_their_encoding_when_one_is_added(listed, tmp_path, encoding):
    assert listed(CLEAN.replace("outer", "äußer").encode(encoding))["b.wav"]["fault"] == "äußer race"
    (tmp_path / "d.wav").touch()
    labels.append(tmp_path, tmp_path / "d.wav", {"fault": "Käfig"})
    assert listed((tmp_path / "Labels.CSV").read_bytes())["d.wav"]["fault"] == "Käfig"


def test_labels_without_headings(listed):
    assert listed(CLEAN.partition("\n")[2])["a.wav"] == {"label": "healthy", "label_2": "800"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("a.wav", "z.wav"), "Line 2 .* 'z.wav', which is no recording"),
        (CLEAN.replace("c 1.wav", "../../etc/x.wav"), "Line 4 .* no recording"),
        (CLEAN + "a.wav,worn,800\n", "Line 5 .* other labels"),
        (CLEAN.replace("outer race", "outer, race"), "Line 3 .* more cells"),
        (CLEAN.replace("rpm", "Fault"), "same heading"),
        ("file,fault\n", "lists no recording"),
    ],
    ids=range(6),
)
def test_a_wrong_label_file_is_named_with_its_line(listed, text, cause):
    with pytest.raises(EdgebearError, match=cause):
        listed(text)


@pytest.mark.parametrize(
    ("column", "classes", "healthy", "alarms"),
    [
        ("fault", ["abnormal", "idle", "not ok", "OK"], [], ["warning", None, "warning", None]),
        ("load", ["high", "normal"], [], None),
        ("label", ["A", "B"], [], None),
        ("zustand", ["defekt", "gut"], ["Gut"], ["warning", None]),
    ],
)
def test_a_class_raises_an_alarm_only_where_the_sound_one_is_known(column, classes, healthy, alarms):
    (head,) = labelling.heads({Path(each): {column: each} for each in classes}, [], healthy)
    assert (head.labels, head.alarms) == (classes, alarms)


def test_cwrus_files_in_class_folders_are_the_users_own(tmp_path):
    for name in (
        "own/good/97",
        "own/inner/105",
        "own/outer/130",
        "all/cwru/97",
        "all/cwru/105",
        "all/cwru/130",
        "all/x/1",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_mat(tmp_path / f"{name}.mat", X097_DE_time=[1])
    assert [is_own(tmp_path / name, DESIGNS["mtl-cnn"], None) for name in ("own", "all")] == [True, False]


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (lambda: [shutil.rmtree(f"d/{each}") for each in list(CLASSES)[1:]], "", "same label"),
        (lambda: shutil.copy("d/Normal/0.wav", "d/Kavitation/9.wav"), "", "a copy of"),
        (lambda: write_wav("d/Normal/0.wav", machine_g("Normal", 0.2, 10_000, 0), 10_000), "", "too little data"),
        (lambda: soundfile.write("d/Normal/0.wav", np.zeros(20_000), 10_000, "FLOAT"), "", "left for label Normal"),
        (
            lambda: Path("d/labels.csv").write_text("file,a\nNormal/0.wav,x\nKavitation/0.wav,y\nOuter race/0.wav,"),
            "",
            "no 'a'",
        ),
        (list, "--column speed", "no column 'speed'"),
        (list, "--healthy fine", "No class is called 'fine'"),
        (list, "--from gmm-net", "is a gmm-net"),
        (lambda: class_folders("d", 1, 2, 5000), "--from mtl-cnn-lite", "needs a sample rate of 8,654"),
    ],
    ids=range(9),
)
def test_mistakes_get_one_line(cli, change, arguments, cause):
    class_folders("d", files=1, seconds=2)
    change()
    assert cause in cli("train", "mtl-cnn-lite", "--data", "d", *arguments.split()).complaint
    assert not Path("trained/mtl-cnn-lite").exists()


@pytest.mark.data
def test_uestc_through_train_export_and_run(cli, data):
    trained = cli("train", "mtl-cnn-lite", "--data", data / "uestc")
    assert "time protocol" in trained.out, trained.err
    assert cli("export", "trained/mtl-cnn-lite", "--precision", "int8").status == 0
    scores = Bundle.open("trained/mtl-cnn-lite").manifest.graphs["int8"].scores
    assert min(scores["fault"]["f1"], scores["rpm"]["f1"]) >= 0.99
    model = ("--model", "trained/mtl-cnn-lite", "--precision", "int8", "--json")
    verdict = cli("run", "--device", data / "uestc/inner_race_1000.wav", *model).verdicts[-1]
    assert verdict["models"]["mtl-cnn-lite"] == {
        "familiar": True,
        "fault": "inner_race",
        "rpm": "1000",
        "distance": None,
        "probability": {"fault": pytest.approx(1, abs=0.1), "rpm": pytest.approx(1, abs=0.1)},
        "version": Bundle.open("trained/mtl-cnn-lite").version,
    }
    assert (verdict["status"], verdict["fault"]["location"]) == ("warning", "inner_race")
