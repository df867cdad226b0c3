import wave

import numpy as np
import pytest
import soundfile
from helpers import snapshot_text, vibration, write_mat, write_wav

from edgebear import EdgebearError, readers
from edgebear.config.signal import SignalOptions
from edgebear.readers.cwru import RATE_HZ

SNAPSHOT_G = vibration(0.1, 25_600).round(3)


@pytest.mark.parametrize(
    ("name", "variable", "rate_hz"),
    [
        ("97.mat", "X097_DE_time", 48_000),
        ("130.mat", "X130_DE_time", 12_000),
        ("174.mat", "X173_DE_time", 48_000),
        ("3001.mat", "X056_DE_time", 12_000),
        ("Normal_1.MAT", "X098_DE_time", 48_000),
        ("97.mat", "X105_DE_time", 12_000),
    ],
)
def test_cwru_rate_follows_the_record(tmp_path, name, variable, rate_hz):
    recording = readers.read(write_mat(tmp_path / name, **{variable: [1, 2, 3]}))
    assert (recording.rate_hz, recording.samples.tolist()) == (rate_hz, [[1, 2, 3]])


def test_cwru_file_with_two_records_goes_by_its_name(tmp_path):
    both = {"X098_DE_time": [8], "X099_DE_time": [9]}
    assert readers.read(write_mat(tmp_path / "99.mat", **both)).samples.tolist() == [[9]]
    with pytest.raises(EdgebearError, match=r"98\.mat or 99\.mat"):
        readers.read(write_mat(tmp_path / "normal.mat", **both))


def test_cwru_gives_the_drive_end_unless_asked(tmp_path):
    path = write_mat(tmp_path / "105.mat", X105_FE_time=[2], X105_DE_time=[1], X105RPM=[1797])
    assert readers.read(path).channels == ("DE",)
    assert readers.read(path, SignalOptions(channels=("fe", "DE"))).samples.tolist() == [[2], [1]]
    with pytest.raises(EdgebearError, match="Choose from FE, DE"):
        readers.read(path, SignalOptions(channels=("BA",)))


def test_a_rate_is_never_guessed_or_overridden(tmp_path):
    unknown = write_mat(tmp_path / "a.mat", X999_DE_time=[1])
    with pytest.raises(EdgebearError, match="--rate"):
        readers.read(unknown)
    assert readers.read(unknown, SignalOptions(rate_hz=5000)).rate_hz == 5000
    with pytest.raises(EdgebearError, match="48000 Hz, not 12000"):
        readers.read(write_mat(tmp_path / "97.mat", X097_DE_time=[1]), SignalOptions(rate_hz=12_000))


@pytest.mark.parametrize(
    "text",
    [
        snapshot_text(SNAPSHOT_G),
        snapshot_text(SNAPSHOT_G, separator=";"),
        snapshot_text(SNAPSHOT_G, separator=";").replace(".", ","),
        snapshot_text(SNAPSHOT_G, separator="\t"),
        snapshot_text(SNAPSHOT_G, separator=", "),
        snapshot_text(SNAPSHOT_G, newline="\r\n\r\n"),
        snapshot_text(SNAPSHOT_G).replace("e+05", "e+005").strip(),
        "\ufeff" + snapshot_text(SNAPSHOT_G),
        "Bearing 1\nh,m,s,us,x,y\n" + snapshot_text(SNAPSHOT_G, newline=",\n"),
    ],
    ids=["commas", "semicolons", "decimal-commas", "tabs", "spaces", "blank-crlf", "long-exponents", "bom", "titles"],
)
def test_pronostia_as_people_save_it(tmp_path, text):
    (tmp_path / "acc.csv").write_bytes(text.encode())
    recording = readers.read(tmp_path / "acc.csv")
    assert (recording.rate_hz, recording.channels) == (25_600, ("horizontal",))
    np.testing.assert_array_equal(recording.samples[0], SNAPSHOT_G)


def test_another_six_column_table_is_not_taken_for_pronostia(tmp_path):
    np.savetxt(tmp_path / "other.csv", np.random.default_rng(0).random((2560, 6)), delimiter=",")
    with pytest.raises(EdgebearError, match="Give --channel, from 1, 2, 3, 4, 5, 6"):
        readers.read(tmp_path / "other.csv")


def test_folders_are_in_name_order_without_temperatures(tmp_path):
    for name in ("acc_10.csv", "acc_2.csv", "temp_1.csv", "._acc_1.csv", "ACC_3.CSV", "notes.txt", "Labels.csv"):
        (tmp_path / name).touch()
    assert [path.name for path in readers.recordings_in(tmp_path)] == ["acc_2.csv", "ACC_3.CSV", "acc_10.csv"]


def test_float_wav_is_in_the_given_unit(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.array([[9.80665, 0]] * 3), 8000, "FLOAT")
    recording = readers.read(path, SignalOptions(unit="m/s2"))
    assert (recording.channels, recording.in_g) == (("1", "2"), True)
    np.testing.assert_allclose(recording.samples, [[1] * 3, [0] * 3], rtol=1e-6)


@pytest.mark.parametrize("width", [2, 3, 4])
def test_integer_wav_is_in_counts_until_given_a_sensitivity(tmp_path, width):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, width, 8000, 0, "NONE", ""))
        file.writeframes(b"".join(count.to_bytes(width, "little", signed=True) for count in (1000, -2500)))
    assert not readers.read(tmp_path / "a.wav").in_g
    recording = readers.read(tmp_path / "a.wav", SignalOptions(sensitivity=500))
    assert recording.in_g
    np.testing.assert_allclose(recording.samples, [[2, -5]], rtol=1e-6)


@pytest.mark.parametrize("kind", ["mat", "wav", "csv"])
def test_a_file_cut_anywhere_is_refused(tmp_path, kind):
    path = tmp_path / f"130.{kind}"
    {
        "mat": lambda: write_mat(path, X130_DE_time=SNAPSHOT_G),
        "wav": lambda: write_wav(path, SNAPSHOT_G, 25_600),
        "csv": lambda: path.write_text(snapshot_text(SNAPSHOT_G)),
    }[kind]()
    whole = path.read_bytes()
    for length in [*range(0, 200, 7), *np.random.default_rng(0).integers(len(whole) - 10, size=30)]:
        path.write_bytes(whole[:length])
        with pytest.raises(EdgebearError, match=r"^[^\n]*130\.[^\n]*$"):
            readers.read(path)


@pytest.mark.data
def test_real_files_with_quirks(data, need):
    need((data / "formats").is_dir(), "the sample files in formats/")
    rates_hz = {name: readers.read(data / "cwru" / f"{name}.mat").rate_hz for name in (97, 99, 130, 174, 3001)}
    assert rates_hz == {97: 48_000, 99: 48_000, 130: 12_000, 174: 48_000, 3001: 12_000}
    assert readers.read(data / "formats/pronostia-commas.csv").samples[0, :2].tolist() == pytest.approx([0.552, 0.501])
    assert readers.read(data / "formats/pronostia-semicolons.csv").samples[0, 0] == pytest.approx(0.065)
    with pytest.raises(EdgebearError, match="does not say which column"):
        readers.read(data / "formats/pronostia-temperature.csv")


@pytest.mark.data
def test_rates_agree_with_the_catalogue(data, need):
    need((data / "cwru/catalogue.csv").exists(), "cwru/catalogue.csv")
    catalogue = np.genfromtxt(data / "cwru/catalogue.csv", delimiter=",", names=True)
    assert [RATE_HZ[number] for number in catalogue["number"]] == catalogue["rate_hz"].tolist()
