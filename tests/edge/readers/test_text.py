import re
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from formats import table_text
from helpers import vibration

from edgebear import EdgebearError, readers
from edgebear.config.signal import SignalOptions
from edgebear.readers import clock
from edgebear.readers.text import delimited, rows

RATE_HZ = 25_600
SAMPLES = vibration(0.5, RATE_HZ).round(6)
CLEAN = table_text(SAMPLES, RATE_HZ)
HEADING, BODY = CLEAN.split("\n", 1)
LONE = "".join(f"{value:.6f}\n" for value in SAMPLES)


def stamped(form, start=datetime(2027, 1, 1, 23, 59, 59, 800_000), digits=6):
    stamps = ((start + timedelta(seconds=n / RATE_HZ)) for n in range(len(SAMPLES)))
    texts = (each.strftime(form.replace("%f", f"{each:%f}"[:digits])) for each in stamps)
    return "Timestamp,accel (g)\n" + "".join(
        f"{text},{value:.6f}\n" for text, value in zip(texts, SAMPLES, strict=True)
    )


def european(text):
    return text.replace(",", ";").replace(".", ",")


AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons and decimal commas": european(CLEAN),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": "  " + CLEAN.replace(",", "    ").replace("\n", "\n  "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "padded": CLEAN.replace(",", " , "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "titles": "sep=,\nPump 7, drive end\nExported,2027-01-02 10:00:00\nRPM,1480\n\n" + CLEAN,
    "long titles": "# a remark on the machine, 12\n" * 400 + CLEAN,
    "comments": "# logger 3\n" + CLEAN.replace("\n0.2000", "\n# halfway, 1\n0.2000", 1),
    "commented heading": "# " + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n") + ",\n,\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "a column of events": CLEAN.replace("(g)", "(g),event").replace("\n0.30003906,", ",start\n0.30003906,"),
    "a title over a commented heading": "Pump 7, drive end\n# " + CLEAN,
    "wide brackets": CLEAN.replace("(", "\uff08").replace(")", "\uff09"),
    "footer": CLEAN + "End of data\n",
    "cut last row": CLEAN + "0.5000",
    "upper case": CLEAN.upper(),
    "exponents": "time (s),accel (g)\n" + "".join(f"{n / RATE_HZ:+.7E},{v:+.7E}\n" for n, v in enumerate(SAMPLES)),
    "no heading": "Unit: g\n" + BODY,
    "row of units": "Time,Accel\ns,g\n" + BODY,
    "other columns": f"n,state,{HEADING},Temp (°C)\n"
    + "".join(f"{n},ok,{row},20.5\n" for n, row in enumerate(BODY.split())),
    "row numbers": f",{HEADING}\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BODY.split())),
    "milliseconds": table_text(SAMPLES, RATE_HZ, "time_ms,accel_g", "{:.4f}", 1e3),
    "whole milliseconds": table_text(SAMPLES, RATE_HZ, "millis,ax_g", "{:.0f}", 1e3),
    "whole microseconds": table_text(SAMPLES, RATE_HZ, "t [µs],a [g]", "{:.0f}", 1e6),
    "four decimals": table_text(SAMPLES, RATE_HZ, time="{:.4f}"),
    "four digits": table_text(SAMPLES, RATE_HZ, time="{:.4g}"),
    "unix seconds": table_text(SAMPLES, RATE_HZ, "timestamp,x (g)", "{:.6f}", start=1.8e9),
    "unix milliseconds": table_text(SAMPLES, RATE_HZ, "timestamp,x (g)", "{:.0f}", 1e3, start=1.8e9),
    "iso stamps": stamped("%Y-%m-%dT%H:%M:%S.%fZ"),
    "stamps with an offset": stamped("%Y-%m-%d %H:%M:%S.%f+01:00", digits=3),
    "day first": european(stamped("%d/%m/%Y %H:%M:%S.%f", digits=3)),
    "month first": stamped("%m/%d/%Y %I:%M:%S.%f %p", digits=3),
    "times of day": stamped("%H:%M:%S.%f"),
    "dates apart": "Date," + stamped("%d.%m.%Y,%H:%M:%S.%f"),
    "a stated rate": "Sample rate: 25.6 kHz\nUnit: g\n" + LONE,
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "a label before the headings": ";Headers, " + CLEAN,
    "a label and spaces": "# Columns: t x_g\n" + BODY.replace(",", " "),
    "a sensor's name before the headings": "Pump 7," + CLEAN,
    "no heading for the row numbers": HEADING + "".join(f"\n{n},{row}" for n, row in enumerate(BODY.split())),
    "a labelled row of units": "Name,DE\nUnit,g\n" + BODY,
    "an empty cell in the first row": CLEAN.replace("\n", "\n-0.00003906,\n", 1),
    "no time in the first row": CLEAN.replace("\n", "\n,0.5\n", 1),
    "units above the headings": "s,g\nTime,DE\n" + BODY,
    "labelled headings and units": "Channel,Time,DE\nUnits,s,g\n" + BODY,
    "a label and a column of notes": ";Headers,time,x (g),note\n" + BODY.replace("\n", ",,fine\n"),
    "headings of several words": "Time  Accel X (g)\n" + BODY.replace(",", "  "),
    "a column of keys": '"Header Size",15\n"TraceName","CH1"\n"VUnit","g"\n"HResolution",3.90625e-05\n"HUnit","s"\n'
    + '"Time","10:00:00.5"\n'
    + "".join(f",{value},\n" for value in LONE.split()),
    "values under their keys": "unit:\ng\ndt:\n3.90625E-5\ndata:\n" + LONE,
    "a colon before the milliseconds": stamped("%H:%M:%S:%f", digits=3),
    "settings below": LONE + "\nSample rate,25600\nUnit,g\n",
    "comments below": LONE + "# fs = 25600 Hz\n# values in g\n",
    "settings on the right": BODY.replace("\n", ",,Pump,7\n", 1).replace("\n0.00007813", ",,Unit,g\n0.00007813"),
    "settings as columns": "accel,sample_rate,unit\n" + LONE.replace("\n", ",25600,g\n", 1),
    "settings in every row": "accel,sample_rate,unit\n" + LONE.replace("\n", ",25600,g\n"),
    "a period under its key": "X,CH1,Start,Increment,\nSequence,g,0,3.90625e-05\n"
    + "".join(f"{n},{value},\n" for n, value in enumerate(LONE.split())),
    "a period in microseconds": "Sampling interval [µs]: 39.0625\nAcceleration in g\n" + LONE,
    "a spaced rate": "Sampling frequency: 25 600 Hz; Unit: g\n" + LONE,
    "one long row": "fs=25600, unit=g\n" + LONE.replace("\n", ","),
    "one long row with a name": "fs=25600\nx (g);" + european(LONE).replace("\n", ";"),
    "a clock as hhmmssmmm": "time,x (g)" + stamped("%H%M%S%f", digits=3).partition("(g)")[2],
    "a clock as hhmmss.ffffff": stamped("%H%M%S.%f", datetime(2027, 1, 1, 10, 59, 59, 800_000)),
    "a lone column with decimal commas": "fs;25600\nunit;g\n" + LONE.replace(".", ","),
}


@pytest.fixture
def signal_of(tmp_path):
    def opened(text, **options):
        (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        (signal,) = readers.open_signals(tmp_path / "a.csv", SignalOptions(**options))
        return signal

    return opened


@pytest.fixture(params=["whole", "in pieces"])
def pieces(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(rows, "PIECE_CHARACTERS", 70_001)
        monkeypatch.setattr(delimited, "HELD_PIECES", 2)
        monkeypatch.setattr(clock, "JUDGED_TICKS", 3000)


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_text_as_people_save_it(signal_of, pieces, form):
    signal = signal_of(AS_PEOPLE_SAVE_IT[form])
    assert (signal.rate_hz, signal.in_g, list(signal.table.holes)) == (RATE_HZ, True, [])
    assert not [notice for notice in signal.notices if "uneven" in notice]
    np.testing.assert_allclose(signal.whole().samples, [SAMPLES], atol=1e-6)


@pytest.mark.parametrize(
    "heading",
    [
        "t (s),a (m/s^2)",
        "T [S],ACC [M/S²]",
        "time_s,acc_m_s2",
        "t / s,a / m/s2",
        "t,Accel [m/s2] DE",
        "Y_Unit_Label,m/s^2\nX_Value,Accel",
        "Unit: m/s2\nt,a",
        "t,a (m.s-2)",
        "t,a [m*s^-2]",
        "Vertical Units,CH1:m/s²\nt,a",
        "All accelerations are in m/s².\nt,a",
        "t,a\n[s],[m/s2]",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_unit_is_found_wherever_it_stands(signal_of, heading, encoding):
    recording = signal_of(f"{heading}\n{BODY}".encode(encoding)).whole()
    np.testing.assert_allclose(recording.samples[0], SAMPLES / 9.80665, atol=1e-6)


@pytest.mark.parametrize(("unit", "g"), [("µg", 1e-6), ("milli-g", 1e-3)])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_small_units_in_each_encoding(signal_of, unit, g, encoding):
    recording = signal_of(f"t (s),a ({unit})\n{BODY}".encode(encoding)).whole()
    np.testing.assert_allclose(recording.samples[0], SAMPLES * g, rtol=1e-5)


@pytest.mark.parametrize("heading", ["t,accel (furlong/h^2)", "t,accel\ns,gee-gees", "Unit: gravs\nt,accel"])
def test_a_unit_that_is_not_understood_is_said_to_be_so(signal_of, heading):
    signal = signal_of(f"{heading}\n{BODY}")
    assert (signal.in_g, signal.is_unitless) == (False, False)
    assert "is not understood" in signal.notices[0]


@pytest.mark.parametrize("other", ["g_x", "wx", "Mag X (G)", "Gravity x (m/s2)", "Angle X", "psd_x", "x (g2/Hz)"])
def test_other_quantities_with_an_axis_are_not_judged(signal_of, other):
    assert signal_of(f"t (s),a_x,{other}\n" + "".join(f"{row},0.25\n" for row in BODY.split())).channels == ("a_x",)


LABVIEW_SEGMENT = (
    "\t\nChannels\t2\nSamples\t6400\t6400\nY_Unit_Label\tNewtons\tm/s^2\nX_Dimension\tTime\tTime\n"
    "Delta_X\t3.906250E-5\t3.906250E-5\n***End_of_Header***\nX_Value\tHammer\tResponse\tComment\n"
)


@pytest.mark.parametrize("has_times", [False, True])
@pytest.mark.parametrize(("delimiter", "decimal"), [("\t", "."), ("\t", ","), (",", ".")])
def test_labview_with_a_header_for_each_segment(signal_of, has_times, delimiter, decimal):
    text = "LabVIEW Measurement\t\nWriter_Version\t2\n***End_of_Header***\t\n" + "".join(
        LABVIEW_SEGMENT * (n % 6400 == 0) + f"{n / RATE_HZ:.6f}" * has_times + f"\t1.5\t{value:.6f}\n"
        for n, value in enumerate(SAMPLES)
    )
    signal = signal_of(text.replace(".", decimal).replace("\t", delimiter))
    assert (signal.channels, signal.rate_hz) == (("Response",), RATE_HZ)
    assert has_times or "several segments" in signal.notices[0]
    np.testing.assert_allclose(signal.whole().samples[0], SAMPLES / 9.80665, atol=1e-6)


def test_every_acceleration_is_read_and_nothing_else(signal_of):
    heading = "Time (s),Accel X (g),Accel Y (m/s^2),Absolute acceleration (g),Gyro X,Velocity (mm/s),RPM\n"
    text = heading + "".join(f"{row},0.5,1.5,2.5,3.5,1480\n" for row in BODY.split())
    assert signal_of(text).channels == ("Accel X", "Accel Y")
    assert signal_of(text, channels=("accel y (m/s^2)",)).whole().samples[0, 0] == pytest.approx(0.5 / 9.80665)


def test_a_column_with_no_values_is_left_out_and_named(signal_of):
    signal = signal_of(CLEAN.replace("(g)", "(g),accel y (g)"))
    assert signal.channels == ("accel",)
    assert "no values in accel y" in signal.notices[0]


@pytest.mark.parametrize("heading", ["accel (dm/s2)", "accel_ms", "accel (V)"])
def test_a_unit_that_is_not_known_is_never_taken_for_g(signal_of, heading):
    assert not signal_of(f"t (s),{heading}\n{BODY}").in_g


def test_whole_numbers_are_counts(signal_of):
    text = "".join(f"{value * 1000:.0f}\n" for value in SAMPLES)
    assert not signal_of(text, rate_hz=RATE_HZ).in_g
    np.testing.assert_allclose(
        signal_of(text, rate_hz=RATE_HZ, sensitivity=1000).whole().samples[0], SAMPLES, atol=6e-4
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LONE, "sample rate of .* is not known"),
        ("Sample rate: 25,600 Hz\n" + LONE, "sample rate of .* is not known"),
        ("".join(f"{row},0.25\n" for row in BODY.split()), "Give --channel, from 2, 3"),
        ("t (s),a,b\n" + "".join(f"{row},0.25\n" for row in BODY.split()), "Give --channel, from a, b"),
        ("t (s),vibration_mm_s\n" + BODY, r"from vibration \(mm_s\)"),
        ("t (s),v (mm/s)\n" + BODY, r"from v \(mm/s\)"),
        (table_text(SAMPLES, RATE_HZ, "time,x", "{:.4f}", 1e3), "--rate 25.6 if they are in s or --rate 25600 if"),
        (table_text(SAMPLES, 1, "time,x", "{:.0f}"), "have no unit"),
        (CLEAN.replace("\n0.25000000,", "\n0.25000000,x"), "Line 6,402 .* holds 'x"),
        (CLEAN.replace("\n0.25000000,", "\n\n0.25000000,1,"), "Line 6,403 .* has 3 cells"),
        (CLEAN.replace("\n0.25000000,", "\n,"), "no time at line 6,402"),
        (CLEAN.replace("\n0.00000000,", "\n0.00000000,about "), "Line 2 .* holds 'about"),
        (CLEAN.replace("\n0.00000000,", "\n#DIV/0!,"), "Line 2 .* holds '#DIV"),
        (CLEAN + CLEAN, "Line 12,802 "),
        (CLEAN + BODY, "runs backwards at line 12,802"),
        (CLEAN + table_text(SAMPLES, 20_000, "", start=0.5), "rate changes near line 12,80"),
        (SAMPLES.tobytes(), "binary file of no known format. If it holds raw samples, give --format"),
        ("Frequency (Hz),Amplitude (g)\n" + BODY, "holds a spectrum"),
        ("t;x;y\n" + "".join(f"0,{n:04};11 {n:03};2 000\n" for n in range(999)), "holds '11 000' in place of a number"),
        ("just\nwords\n", "no rows of numbers"),
    ],
    ids=range(20),
)
def test_what_is_ambiguous_or_broken_is_named_with_its_place(signal_of, pieces, text, cause):
    with pytest.raises(EdgebearError, match=cause):
        signal_of(text)


def test_a_rate_settles_the_unit_of_time_and_overrules_only_a_broken_clock(signal_of):
    assert signal_of(table_text(SAMPLES, RATE_HZ, "time,x", "{:.4f}", 1e3), rate_hz=RATE_HZ).rate_hz == RATE_HZ
    assert "runs backwards at line 12,802" in signal_of(CLEAN + BODY, rate_hz=RATE_HZ).notices[0]
    with pytest.raises(EdgebearError, match="25600 Hz, not 12000"):
        signal_of(CLEAN, rate_hz=12_000)


def timing(times, given_hz=None):
    judge = clock.Clock("it", "row")
    for piece in np.array_split(np.arange(len(times)), 5):
        judge.take(times[piece], piece)
    return judge.finish(1.0, given_hz)


@pytest.mark.parametrize("rate_hz", [100, 833, 1000, 1600, 3200, 10_000, 12_000, 25_600, 26_667, 48_000, 51_200])
@pytest.mark.parametrize("decimals", [1, 2, 3, 4, 5, 6, 9])
def test_any_rounding_gives_the_rate_and_only_the_true_holes(rate_hz, decimals):
    random, count = np.random.default_rng([rate_hz, decimals]), max(8 * rate_hz, 20_000)
    for rounding in (np.floor, np.rint):
        times = rounding((random.uniform(0, 50) + np.arange(count) / rate_hz) * 10**decimals) / 10**decimals
        assert timing(times) == (pytest.approx(rate_hz, rel=1e-4), [], [])
        row, lost = random.integers(count // 4, count // 2), random.integers(3, 300)
        found_hz, (hole,), _ = timing(np.delete(times, range(row, row + lost)))
        assert found_hz == pytest.approx(rate_hz, rel=5e-4)
        assert (hole.row, hole.lost_rows) == (
            pytest.approx(row, abs=rate_hz / 10**decimals + 1),
            pytest.approx(lost, abs=2),
        )


@pytest.mark.parametrize(("rate_hz", "decimals"), [(1000, 3), (10_000, 4), (25_600, 6), (25_000, 3)])
def test_one_missing_row_is_a_hole(rate_hz, decimals):
    times = np.delete(np.arange(40_000) / rate_hz, 12_345).round(decimals)
    found_hz, holes, _ = timing(times)
    assert (found_hz, [hole.lost_rows for hole in holes]) == (rate_hz, [1])


@pytest.mark.parametrize("form", ["{:.5g}", "{:.6g}", "float32"])
def test_times_that_get_coarser_have_no_holes(form):
    times = np.arange(0, 600_000) / 5120 + (480 if form == "float32" else 0)
    times = (
        times.astype(np.float32).astype(float)
        if form == "float32"
        else np.array([*map(form.format, times.tolist())], float)
    )
    assert timing(times)[:2] == (5120, [])


def test_a_nearly_round_rate_is_no_series_of_holes():
    assert timing((np.arange(50_000) / 998.7).round(3)) == (998.7, [], [])


@pytest.mark.parametrize("seed", range(5))
def test_stamps_that_come_late_and_catch_up_are_reported_but_lose_nothing(seed):
    times = (np.arange(50_000) + np.random.default_rng(seed).uniform(0, 0.8, 50_000)) / 2000
    found_hz, holes, (notice,) = timing(times)
    assert (found_hz, holes) == (2000, [])
    assert re.search(r"uneven: row [\d,]+ is 0\.\d+ ms off", notice)


def test_a_hole_is_reported_with_its_place_and_never_closed_up(cli):
    samples, rate_hz = vibration(6, 12_000, damage=0), 12_000
    Path("a.csv").write_text(table_text(samples, rate_hz, keep=np.r_[:24_000, 30_000:72_000]))
    finished = cli("run", "--device", "a.csv", "--json")
    assert "hole before line 24,002, 2.000 s in: 6,000 sample(s) are missing, or 0.5 s" in finished.err
    assert [(each["offset_s"], each["status"]) for each in finished.verdicts] == [
        *((second, "learning") for second in (1, 2)),
        (3.5, "sensor_fault"),
        *((second, "learning") for second in (4.5, 5.5)),
    ]


@pytest.mark.parametrize("cell", ["", "NaN", "#N/A"])
def test_an_empty_cell_is_a_hole_too(cli, cell):
    Path("a.csv").write_text(
        re.sub(r"(?m)^(1\.50000000,).*", rf"\g<1>{cell}", table_text(vibration(3, 12_000, damage=0), 12_000))
    )
    finished = cli("run", "--device", "a.csv", "--json")
    assert "line 18,002 is the first with no value" in finished.err
    assert [each["status"] for each in finished.verdicts] == ["learning", "sensor_fault", "learning"]


def test_snapshots_whose_clocks_differ_a_little_are_one_series(cli):
    Path("run").mkdir()
    for number, rate_hz in enumerate((25_603, 25_598)):
        Path(f"run/{number}.csv").write_text(table_text(SAMPLES, rate_hz))
    assert [round(each["offset_s"], 3) for each in cli("run", "--device", "run", "--json").verdicts] == [0, 10]


def test_dates_and_empty_cells_are_read_beside_a_pandas_that_cannot_load(tmp_path):
    """JetPack 7's is built for NumPy 1, and CuPy brings NumPy 2."""
    (tmp_path / "pandas.py").write_text("raise ValueError('numpy.dtype size changed')")
    lines = stamped("%Y-%m-%d %H:%M:%S.%f").split("\n")
    lines[9000] = lines[9000].partition(",")[0] + ","
    (tmp_path / "a.csv").write_text("\n".join(lines))
    command = [sys.executable, "-m", "edgebear.cli", "analyze", "a.csv"]  # which has this folder first on its path
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "line 9,001 is the first with no value" in done.stdout + done.stderr
