import gzip
import tempfile
import zipfile

import numpy as np
import pytest
import scipy.io
import soundfile
import xlsxwriter
from formats import WRITERS, table_text
from helpers import vibration

from edgebear import EdgebearError, readers
from edgebear.readers import formats, table

RATE_HZ = 4000
SAMPLES = vibration(0.25, RATE_HZ)
TEXT = table_text(SAMPLES, RATE_HZ)
SPECTRUM = table_text(np.abs(SAMPLES), 1, "Frequency (Hz),Amplitude (g)")


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "others",
    [
        {"meta/device.csv": "property,value\nversion,1.1\n", "meta/time.csv": "event,time\nSTART,0.0\nPAUSE,2.5\n"},
        {"FFT.csv": SPECTRUM, "__MACOSX/._Accelerometer.csv": b"\0\5\x16\7"},
        {"Gyroscope.csv": table_text(2 * SAMPLES, RATE_HZ, "time (s),x")},
    ],
)
def test_the_recording_is_found_among_an_archives_files(tmp_path, others):
    name = "Accelerometer.csv" if "Gyroscope.csv" in others else "Raw Data.csv"
    recording = readers.read(write_zip(tmp_path / "a.zip", others | {name: TEXT}))
    np.testing.assert_allclose(recording.samples, [SAMPLES], atol=1e-6)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"a.csv": TEXT, "b.csv": TEXT}, "several recordings: a.csv, b.csv"),
        ({"a.csv": TEXT.replace("\n0.10000000,", "\n0.1,x")}, r"Line 402 of .*a\.zip/a\.csv"),
        ({"a.csv": SPECTRUM}, "holds a spectrum"),
        ({"a.gz": gzip.compress(b"1")}, "another archive"),
    ],
)
def test_an_archive_is_refused_for_its_true_cause(tmp_path, members, cause):
    with pytest.raises(EdgebearError, match=cause):
        readers.read(write_zip(tmp_path / "a.zip", members))


def test_nothing_that_was_unpacked_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    WRITERS["a.tdms"](tmp_path / "a", SAMPLES, RATE_HZ, "g")
    (tmp_path / "a").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    np.testing.assert_array_equal(readers.read(tmp_path / "a").samples, [SAMPLES])
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


@pytest.mark.parametrize("name", ["a.gz", "a.zip", "a.xlsx", "a.flac", "a.mat"])
def test_a_file_that_states_too_large_a_content_is_refused_unread(tmp_path, monkeypatch, name):
    path, huge = tmp_path / name, (2_000_000_000).to_bytes(4, "little")
    if name == "a.gz":
        path.write_bytes((gzip.compress(bytes(20_000_000)) * 100)[:-4] + huge)
    elif name == "a.flac":
        soundfile.write(path, SAMPLES, RATE_HZ)
        content = bytearray(path.read_bytes())
        content[21] |= 0x0F  # the highest bits of its count of samples
        path.write_bytes(content)
    elif name == "a.mat":
        monkeypatch.setitem(formats.FORMATS, ".mat", formats.FORMATS[".mat"]._replace(most_gb=0.001))
        scipy.io.savemat(path, {"run": {"x": np.zeros(200_000)}}, do_compression=True)
    else:
        content = write_zip(path, {"xl/workbook.xml" if name == "a.xlsx" else "a.csv": TEXT}).read_bytes()
        at = content.rindex(b"PK\1\2") + 24
        path.write_bytes(content[:at] + huge + content[at + 4 :])
    with pytest.raises(EdgebearError, match="unpacks to over the limit"):
        readers.open_signals(path)


def test_a_cut_off_gzip_file_is_not_said_to_be_too_large(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT.encode() * 200, 0)[:-99] + b"\x7f" * 4)
    with pytest.raises(EdgebearError, match="cut off, or is not a valid gzip file"):
        readers.open_signals(tmp_path / "a.gz")


def test_parquet_with_too_many_values_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MOST_HELD_VALUES", 1000)
    WRITERS["a.parquet"](tmp_path / "a.parquet", SAMPLES, RATE_HZ, "g")
    with pytest.raises(EdgebearError, match="over 1,000 values"):
        readers.open_signals(tmp_path / "a.parquet")


def test_a_stray_cell_far_from_the_table_is_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", SAMPLES)
        sheet.write("ZZ900000", "oops")
    with pytest.raises(EdgebearError, match="up to ZZ900000, over the limit"):
        readers.open_signals(tmp_path / "a.xlsx")
