"""Small made-up files, each shaped like one that an instrument saves, with the values that were put into them."""

import zipfile
from pathlib import Path

import pytest

CASES = [
    ("header-with-leading-label.CSV", "--sensitivity 13108", 4000, {"Ax": 0.3535, "Ay": 0.1768, "Az": 0.0707}),
    ("scope-settings-beside-data.CSV", "--sensitivity 0.1", 4000, {"CH1": 0.3535}),
    ("scope-start-increment.csv", "--channel CH1 --sensitivity 0.1", 4000, {"CH1": 0.3535}),
    ("labview-no-time-column.lvm", "", 4000, {"m_1": 0.3535, "m_2": 0.1768}),
    ("labview-no-time-column-renamed.txt", "--rate 4000", 4000, {"m_1": 0.3535, "m_2": 0.1768}),
    ("phone-gravity-removed.csv", "--unit m/s2", 400, {"z": 0.0708, "y": 0.1769, "x": 0.3541}),
    ("clock-as-hhmmssmmm.csv", "--unit m/s2", 500, {"X": 0.3536, "Y": 0.1768, "Z": 0.0707}),
    ("imu-with-gyro-columns.csv", "--rate 2000", 2000, {"a_x": 0.3537, "a_y": 0.177, "a_z": 0.0708}),
    ("usb-accelerometer-cal-chunk.wav", "", 8000, {"1": 0.3538, "2": 0.3538}),
    ("wav-size-zero.wav", "--sensitivity 10000", 8000, {"1": 0.3538}),
    ("timestamp-names", "--rate 20000 --channel 1 --interval 10m --unit g", 20000, {"1": 0.3543}),
    ("struct-array-of-channels.mat", "--channel vibration_1 --unit g", 64000, {"vibration_1": 0.3536}),
    ("one-long-row.csv", "--rate 4000 --unit g", 4000, {"1": 0.3535}),
    ("phone-export.zip", "", 400, {"Acceleration x": 0.3541}),
    (
        "binary-datalog.dat",
        "--rate 4000 --format s16le --interleaved 3 --sensitivity 2049",
        4000,
        {"1": 0.3535, "2": 0.1768, "3": 0.0707},
    ),
    ("tdms-unknown-scale.tdms", "--sensitivity 0.1", 4000, {"Acceleration": 0.3535}),
    ("short-scope-capture.csv", "", 50000, {"Acceleration": 0.3543}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with zipfile.ZipFile(Path(__file__).parents[1] / "support/instrument_files.zip") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("instruments"))
    return folder


@pytest.mark.parametrize(("name", "options", "rate_hz", "rms_g"), CASES, ids=[case[0] for case in CASES])
def test_each_gives_its_rate_and_levels(cli, folder, name, options, rate_hz, rms_g):
    finished = cli("run", "--device", folder / name, *options.split(), "--json")
    assert {each["channel"]: each["levels"]["rms_g"] for each in finished.verdicts} == pytest.approx(rms_g, rel=0.01)
    assert not {"sensor_fault", "stopped"} & {each["status"] for each in finished.verdicts}
    assert "has a hole" not in finished.err
    if "--rate" not in options:  # a rate that is not the file's own is refused, and the message gives the right one
        assert f"sampled at {rate_hz} Hz" in cli("run", "--device", folder / name, *options.split(), "--rate", 77).err


@pytest.mark.parametrize("name", ["spectrum-not-a-waveform.csv", "uff-spectrum-only.uff"])
def test_a_spectrum_is_refused_as_one(cli, folder, name):
    assert "holds a spectrum, not a waveform" in cli("run", "--device", folder / name, "--rate", 10).complaint
