import dataclasses
import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import signal_of

from edgebear import EdgebearError, Monitor
from edgebear.storage import schema
from edgebear.storage.database import Database, HistoryRow, RowKind
from edgebear.storage.folders import folder_of_config

OWN_MODEL = Path(__file__).parents[2] / "support/released/pump-model"
KEY = ("recordings", "1")


def rows(kind, count, text="x" * 700):
    return [HistoryRow(*KEY, kind, json.dumps({"status": "ok", "text": text}))] * count


def alarmed(state):
    monitor = Monitor(8000, learn=6, state=state, rpm=1797, bearing=6205, models=OWN_MODEL)
    assert monitor.push(np.append(signal_of(8), signal_of(9, damage=0.3)))[-1].status == "danger"
    return monitor


def stored(state):
    with closing(Database(state)) as database:
        return database.load(KEY), database.history(None, None, RowKind.ROUTINE, None, 99_999)


def attributes(value):
    if dataclasses.is_dataclass(value):
        return {each.name: attributes(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: attributes(each) for key, each in value.items()}
    return [*map(attributes, value)] if isinstance(value, list) else value


@pytest.mark.parametrize("learn_s", [6, 60])
def test_the_schema_holds_every_attribute(learn_s):
    monitor = Monitor(8000, learn=learn_s, rpm=1797, bearing=6205, models=OWN_MODEL)
    monitor.push(np.concatenate([signal_of(20), signal_of(9, damage=0.3), signal_of(9)]))
    monitor.acknowledge()
    state = monitor._sensor.channels["1"].machine.state
    np.testing.assert_equal(attributes(schema.from_parts(schema.to_parts(state))), attributes(state))


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda state: (state / "state.sqlite").write_bytes(b"")])
def test_a_state_that_is_deleted_or_emptied_in_use_is_written_again(tmp_path, caplog, monkeypatch, harm):
    monkeypatch.setattr("edgebear.storage.history.RETRY_S", 0)
    with alarmed(tmp_path / "state") as monitor:
        harm(tmp_path / "state")
        monitor.push(signal_of(1, damage=0.3))
        copy = shutil.copytree(tmp_path / "state", tmp_path / "as-if-killed")
    assert "deleted or emptied" in caplog.text
    channel, history = stored(copy)
    assert (channel.band.baseline.is_learned, channel.alarm.severity) == (True, "danger")
    assert history or harm is not shutil.rmtree


def test_an_empty_database_is_not_passed_over_in_silence(tmp_path, caplog):
    (tmp_path / "state.sqlite").touch()
    alarmed(tmp_path).close()
    assert "is empty" in caplog.text
    assert stored(tmp_path)[0].alarm


def test_a_file_that_was_put_in_its_place_is_left_alone(tmp_path):
    with closing(Database(tmp_path)) as database:
        (tmp_path / "restored").write_bytes(b"a backup")
        (tmp_path / "restored").replace(tmp_path / "state.sqlite")
        with pytest.raises(EdgebearError, match="has replaced"):
            database.commit({})
    assert (tmp_path / "state.sqlite").read_bytes() == b"a backup"


@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_bad_page_in_the_history_costs_only_its_rows(tmp_path, caplog, place):
    alarmed(tmp_path).close()
    with closing(Database(tmp_path)) as database:
        database.cursors["mqtt"] = 3
        database.commit({}, rows(RowKind.CHANGE, 300, "marker" * 100))
    last_id, content = stored(tmp_path)[1][0]["id"], bytearray((tmp_path / "state.sqlite").read_bytes())
    pages = [at for at in range(0, len(content), 4096) if b"markermarker" in content[at : at + 4096]]
    at = pages[round(place * (len(pages) - 1))]
    content[at : at + 4096] = b"\xff" * 4096
    (tmp_path / "state.sqlite").write_bytes(content)

    with Monitor(8000, state=tmp_path, models=[]) as monitor:
        assert monitor.push(signal_of(1, damage=0.3))[0].status == "danger"
    with closing(Database(tmp_path)) as database:
        history = database.history(None, None, RowKind.ROUTINE, None, 999)
        assert (len(history) > 280, history[0]["id"] > last_id, database.cursors) == (True, True, {"mqtt": 3})
    assert "was damaged" in caplog.text


def test_each_kind_of_row_keeps_a_share_of_a_full_database(tmp_path):
    with closing(Database(tmp_path, 2_000_000)) as database:
        database.commit({}, rows(RowKind.ALARM, 20) + rows(RowKind.ROUTINE, 900))
        for _ in range(10):
            database.commit({}, rows(RowKind.CHANGE, 300) + rows(RowKind.ROUTINE, 3))
        routine, changes, alarms = (len(database.history(None, None, kind, None, 9999)) for kind in [*RowKind][:3])
    assert (routine - changes > 300, changes - alarms > 150, alarms) == (True, True, 20)
    assert (tmp_path / "state.sqlite").stat().st_size <= 600_000


def test_two_files_of_one_name_have_their_own_folders(tmp_path):
    first, second = (tmp_path / site / "plant.toml" for site in "ab")
    folders = [folder_of_config(path) for path in (first, second, first, second)]
    assert folders[:2] == folders[2:]
    assert folders[0].name == "plant" != folders[1].name
