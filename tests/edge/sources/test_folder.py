from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from helpers import signal_of, write_wav

from edgebear import EdgebearError
from edgebear.config.signal import SignalOptions
from edgebear.sources import open_source

DAYS = [0, 7, 26, 61, 100]
STARTED = datetime(2025, 10, 6)


def series(folder, names, **options):
    """Each snapshot holds its own place in `names`."""
    for number, name in enumerate(names):
        write_wav(folder / name, np.full(100, number, np.float32), 8000)
    source = open_source(str(folder), SignalOptions(**options))
    return source, list(source.blocks())


@pytest.mark.parametrize(
    "form",
    [
        "%d-%m-%Y.wav",
        "pump7_%m-%d-%Y.wav",
        "%d%b%Y.wav",
        "%B %d, %Y.wav",
        "%d-%b-%y.wav",
        "DE %d.%m.%Y %H.%M.wav",
        "%Y.%m.%d.%H.%M.%S",
        "6205_%Y%m%dT%H%M%SZ.wav",
        "%d%m%Y_%I-%M-%S %p.wav",
    ],
)
def test_order_and_times_come_from_the_dates_in_the_names(tmp_path, form):
    times = [STARTED + timedelta(day, hours=day % 24 * ("%M" in form)) for day in DAYS]
    source, blocks = series(tmp_path, [each.strftime(form) for each in times])
    offsets_s = [(each - STARTED).total_seconds() for each in times]
    assert [block.signal.samples[0, 0] for block in blocks] == [0, 1, 2, 3, 4]
    assert [block.first_sample / 8000 for block in blocks] == offsets_s
    assert [block.snapshot_covers_s for block in blocks[1:]] == np.diff(offsets_s).tolist()
    assert (source.started, blocks[0].notices) == (STARTED, ())


def test_a_day_that_may_be_a_month_is_asked_about(tmp_path):
    names = ["06-10-2025.wav", "05-11-2025.wav", "04-12-2025.wav"]
    with pytest.raises(EdgebearError, match="--date-order dmy or mdy"):
        series(tmp_path, names)
    for order, expected in (("dmy", [0, 1, 2]), ("mdy", [2, 1, 0])):
        assert [each.signal.samples[0, 0] for each in series(tmp_path, names, date_order=order)[1]] == expected


@pytest.mark.parametrize("form", ["acc_{:05}.wav", "2025-10-06_{:04}.wav", "1_2_{}.wav", "marker{}.wav"])
def test_numbers_that_only_count_are_no_times(tmp_path, form):
    _, blocks = series(tmp_path, [form.format(number) for number in range(1, 12)])
    assert [(each.signal.samples[0, 0], each.first_sample) for each in blocks] == [(n, n * 80_000) for n in range(11)]
    assert "Give --interval" in blocks[0].notices[0]


def test_a_recording_with_no_date_is_not_given_a_place(tmp_path):
    with pytest.raises(EdgebearError, match=r"latest\.wav has no date"):
        series(tmp_path, ["2025-10-06.wav", "2025-11-06.wav", "latest.wav"])


def test_a_copy_or_a_log_beside_the_snapshots_is_passed_over(tmp_path):
    (tmp_path / "backup.zip").write_bytes(b"PK\3\4" + bytes(99))
    (tmp_path / "LOG").write_text("started\nstopped\n")
    assert [each.notices for each in series(tmp_path, ["1.wav", "2.wav"], interval_s=60)[1]] == [(), ()]


@pytest.mark.parametrize("emptied", [0, 9, 23])
def test_a_failing_bearing_ends_in_danger_though_one_file_is_empty(cli, emptied):
    Path("run").mkdir()
    for week in range(24):
        path = Path("run", f"{STARTED + timedelta(weeks=week):%d%b%Y}.wav")
        write_wav(path, signal_of(1, gain_db=25 * (week > 17)), 8000)
        if week == emptied:
            path.write_bytes(b"")
    finished = cli("analyze", "run", "--json")
    assert finished.verdicts[-1]["status"] == "danger"
    assert "A snapshot is left out" in finished.err


def test_a_logger_that_has_failed_is_a_sensor_fault(cli):
    Path("run").mkdir()
    for number in range(12):
        write_wav(Path(f"run/{number}.wav"), signal_of(1)[: 8000 * (number < 10)], 8000)
    assert [each["status"] for each in cli("run", "--device", "run", "--json").verdicts[-2:]] == ["ok", "sensor_fault"]


def test_an_absurd_interval_is_refused(cli):
    assert "over the limit of 366 days" in cli("run", "--device", ".", "--interval", "99999999999d").err
