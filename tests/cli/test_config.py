from pathlib import Path

import numpy as np
import pytest
from helpers import copy_bundle, signal_of, vibration, write_wav

from edgebear.inference.model import Model

TWO = "[[sensor]]\ndevice = 'a.wav'\nrpm = 1797\nbearing = '6205'\n[[sensor]]\nname = 'Lüfter'\ndevice = 'b.wav'\n"


@pytest.mark.parametrize("saved", [TWO.encode(), b"\xef\xbb\xbf" + TWO.replace("\n", "\r\n").encode()])
def test_each_sensor_has_its_own_machine_and_their_windows_share_a_batch(cli, monkeypatch, saved):
    Path("site").mkdir()
    Path("site/plant.toml").write_bytes(saved)
    for name in "ab":
        write_wav(f"site/{name}.wav", vibration(2, 25_600), 25_600)
    batches, predict = [], Model.predict
    monkeypatch.setattr(
        Model, "predict", lambda model, windows: batches.append(len(windows)) or predict(model, windows)
    )
    verdicts = cli("run", "--config", "site/plant.toml", "--json").verdicts
    assert [(each["sensor"], each["findings"][0]["kind"]) for each in verdicts] == [
        ("a", "outer_race"),
        ("Lüfter", "bearing"),
    ] * 2
    assert batches == [2] * 4


def test_models_of_one_design_go_by_their_folders(cli, tmp_path):
    for name in ("pump", "fan"):
        copy_bundle("mtl-cnn-lite", tmp_path).rename(name)
        write_wav(f"{name}.wav", vibration(1, 25_600), 25_600)
    Path("plant.toml").write_text(
        "[[sensor]]\ndevice = 'pump.wav'\nmodels = ['pump']\n"
        "[[sensor]]\ndevice = 'fan.wav'\nmodels = ['fan', 'mtl-cnn-lite']\n"
    )
    verdicts = cli("run", "--config", "plant.toml", "--json").verdicts
    assert [[*each["models"]] for each in verdicts] == [["pump"], ["fan", "mtl-cnn-lite"]]
    assert cli("export", "pump", "fan").status == 0
    assert {path.name for path in Path("exported").glob("*.onnx")} == {"pump.fp16.onnx", "fan.fp16.onnx"}
    Path("fan").rename("mtl-cnn-lite")
    assert "Rename one's folder" in cli("export", "./mtl-cnn-lite", "mtl-cnn-lite").complaint


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "[[sensor]]\ndevice = 'sim'\n[[sensor]]\ndevice = 'sim'\nrmp = 9",
            "'rmp' of sensor 2 is not known. Write 'rpm'.",
        ),
        ("[[sensor]]\ndevise = 'sim'", "'devise' of sensor 1 is not known. Write 'device'."),
        ("[[sensors]]\ndevice = 'sim'", "'sensors' is not known. Write 'sensor'."),
        ("[[sensor]]\ndevice = 'sim'\nhttp = 80", "'http' of sensor 1 belongs above the first"),
        ("[[sensor]]\nrpm = 1797", "'device' of sensor 1 is wrong: field required"),
        ("[[sensor]]\ndevice = 'sim'\nrpm = 'fast'", "--rpm is fast"),
        ("[[sensor]]\ndevice = 'sim'\nlearn = 24", "'learn' of sensor 1 is wrong"),
        ("[sensor]\ndevice = 'sim'", "'sensor' is wrong"),
        (
            "[[sensor]]\ndevice = 'sim'\n[[sensor]]\nname = 'fan'\ndevice = 'sim'\nbearing = 'bpfo=3'",
            "fan: 'bpfo=3' is not",
        ),
        ("[[sensor]]\ndevice = 'sim'\n[[sensor]]\ndevice = 'sim'", "Two sensors have the name sim"),
        ("[[sensor]]\ndevice = 'a.wav'", "There is no"),
        ("state_limit = '1KB'\n[[sensor]]\ndevice = 'sim'", "too small"),
        ("", "names no sensor"),
        ("device: sim", "not TOML"),
    ],
)
def test_mistakes_get_one_line(cli, text, cause):
    Path("plant.toml").write_text(text)
    assert cause in cli("run", "--config", "plant.toml").complaint


def test_a_sensors_option_cannot_be_mixed_with_a_file(cli):
    assert "'rpm' belongs in each" in cli("run", "--config", "plant.toml", "--rpm", 1797).complaint


def test_files_that_differ_only_in_their_suffix_have_their_own_baselines(cli):
    write_wav("good.wav", signal_of(8), 8000)
    np.save("good.npy", signal_of(8, gain_db=10))
    sensors = (f"[[sensor]]\ndevice = 'good.{suffix}'\nrate = 8000\nlearn = '6s'\n" for suffix in ("wav", "npy"))
    Path("plant.toml").write_text("state = 'state'\n" + "".join(sensors))
    cli("run", "--config", "plant.toml")
    verdicts = cli("run", "--config", "plant.toml", "--json").verdicts
    assert {(each["sensor"], each["status"]) for each in verdicts} == {("good.wav", "ok"), ("good.npy", "ok")}


@pytest.mark.parametrize("device", ["-", "both.wav"])
def test_two_machines_on_the_channels_of_one_input(cli, device):
    pulses = np.arange(8 * 8000) * 29.95 / 8000 % 1 < 0.2
    frames = np.column_stack([100 * signal_of(8, damage=0.2), 50 * signal_of(8, speed=0.6), pulses]).astype(np.int16)
    write_wav("both.wav", frames, 8000)
    common = f"[[sensor]]\ndevice = '{device}'\nrate = 8000\nmodels = []\nbearing = 6205\n"
    common += "format = 's16le'\ninterleaved = 3\n" * (device == "-")
    Path("plant.toml").write_text(
        f"{common}name = 'pump'\nchannels = [1]\ntacho = 3\nsensitivity = 100\n"
        f"{common}name = 'fan'\nchannels = [2]\nsensitivity = 50\n"
    )
    last = {
        each["sensor"]: each for each in cli("run", "--config", "plant.toml", "--json", stdin=frames.tobytes()).verdicts
    }
    assert [(each["channel"], each["offset_s"], each["status"]) for each in last.values()] == [
        ("1", 8, "warning"),
        ("2", 8, "learning"),
    ]
    assert [each["speed"]["source"] for each in last.values()] == ["tacho", "estimated"]
    assert last["fan"]["levels"]["rms_g"] == pytest.approx(frames[-8000:, 1].std() / 50, rel=0.001)
    Path("plant.toml").write_text(f"{common}name = 'a'\nchannels = [1]\n{common}name = 'b'\nchannels = [1, 2]\n")
    assert "its own channels" in cli("run", "--config", "plant.toml").complaint


def test_analyze_takes_a_tachometer_and_several_bearings(cli):
    frames = np.column_stack([signal_of(8, damage=0.2), np.arange(8 * 8000) * 29.95 / 8000 % 1 < 0.2])
    options = ("--tacho", 2, "--bearing", 6205, "--bearing", "bpfo=3.05,bpfi=4.95", "--json")
    (verdict,) = cli("analyze", write_wav("a.wav", frames.astype(np.float32), 8000), *options).verdicts
    assert (verdict["speed"]["source"], verdict["findings"][0]["component"]) == ("tacho", "6205")
