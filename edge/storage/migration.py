"""Brings the database of an earlier release up to the present format. It works on stored keys alone."""

import ast
import json
import math
import sqlite3
from typing import Any

from edgebear.storage import alarms, trends
from edgebear.storage.schema import signature_key

SEVERITIES = (None, "warning", "danger")
MOST_PAST_ALARMS = 40


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Runs inside the caller's transaction, so it is done whole or not at all."""
    for step in (_from_format_1,)[version - 1 :]:
        step(database)


def _from_format_1(database: sqlite3.Connection) -> None:
    """The history, its ids and the cursors stay as they are."""
    database.execute("ALTER TABLE memories RENAME TO channels")
    database.execute("CREATE TABLE tails (sensor TEXT, channel TEXT, content BLOB, PRIMARY KEY (sensor, channel))")
    for sensor, channel, part, text in database.execute("SELECT * FROM channels").fetchall():
        old = json.loads(text)
        if part == "normals":
            name, new = "signatures", {_signature_key(view): each for view, each in old["normals"].items()}
        else:
            name, new = "state", _state(old, _alarm_since(database, sensor, channel))
        database.execute(
            "UPDATE channels SET part = ?, fields = ? WHERE (sensor, channel, part) = (?, ?, ?)",
            (name, json.dumps(new), sensor, channel, part),
        )
    database.execute("CREATE TABLE numbers (sensor TEXT, channel TEXT, number INT, PRIMARY KEY (sensor, channel))")
    _list_alarms(database)
    _sum_up_trends(database)


def _list_alarms(database: sqlite3.Connection) -> None:
    """Nobody could acknowledge an alarm then, so those that have cleared do not ask for it now."""
    records: list[dict[str, Any]] = []
    standing: dict[tuple[str, str], dict[str, Any]] = {}
    changes = "SELECT sensor, channel, verdict FROM history WHERE kind > 0 AND json_valid(verdict) ORDER BY id"
    for sensor, channel, text in database.execute(changes):
        row, key = json.loads(text), (sensor, channel)
        if (status := row["status"]) in ("learning", "ok") and key in standing:
            standing.pop(key).update(cleared=row["time"], acknowledged=row["time"])
        elif status in SEVERITIES:
            if key not in standing:
                standing[key] = {"id": len(records) + 1, "sensor": sensor, "channel": channel, "since": row["time"]}
                records.append(standing[key])
            record, faults = standing[key], filter(None, [row["fault"]])
            if SEVERITIES.index(status) > SEVERITIES.index(record.get("worst")):
                findings = [{"kind": f["location"], "component": None, "evidence": f["evidence"]} for f in faults]
                record.update(worst=status, reasons=row["reasons"], findings=findings, waveform=row.get("waveform"))
            record["severity"] = status
    kept = [each for each in records if each["id"] > len(records) - MOST_PAST_ALARMS or "cleared" not in each]
    for statement in alarms.TABLES:
        database.execute(statement)
    database.executemany("INSERT INTO alarms VALUES (?, ?)", [(each["id"], json.dumps(each)) for each in kept])


def _sum_up_trends(database: sqlite3.Connection) -> None:
    paths = ["levels.rms_g", "levels.velocity_rms_mm_s", "speed.rpm", "levels.kurtosis"]
    paths += ["limits.headroom_db", "limits.warning_rms_g", "limits.danger_rms_g"]
    status = "json_extract(verdict, '$.status')"
    values = [f"iif({status} IN ('stopped', 'sensor_fault'), NULL, json_extract(verdict, '$.{p}'))" for p in paths]
    totals = [f"{function}({value})" for function in ("total", "count") for value in values]
    totals += [f"sum({status} = '{each}')" for each in ("warning", "danger", "sensor_fault", "stopped")]
    for statement in trends.TABLES:
        database.execute(statement)
    # Its rows are a minute apart, so they cannot fill the finest steps.
    for tier in trends.TIERS[1:]:
        database.execute(
            f"INSERT INTO trends SELECT ?1, strftime('%s', json_extract(verdict, '$.time')) / ?1 * ?1 AS at_s, sensor,"
            f" channel, {', '.join(totals)} FROM history WHERE json_valid(verdict) GROUP BY at_s, sensor, channel"
            " HAVING at_s IS NOT NULL",
            (tier.step_s,),
        )
    trends.prune(database, limit_bytes=1e12)  # the next write holds them to the state's limit


def _state(old: dict[str, Any], since: str) -> dict[str, Any]:
    causes = {
        name: {"severity": SEVERITIES[old[key]["severity"]], "reasons": old[key]["reasons"]}
        for name, key in (("levels", "change"), ("velocity", "zone"))
        if old[key]["severity"]
    }
    if fault := old["finding"]["fault"]:
        tone_hz = fault["evidence"][0]["tone"]["frequency_hz"]
        causes["damage"] = {
            "severity": "warning",
            "reasons": [f"{fault['location'].replace('_', '-')} tone at {tone_hz:.1f} Hz"],
            "finding": {"kind": fault["location"], "evidence": fault["evidence"]},
            "relief": old["finding"]["misses"],
        }
    severity = max((cause["severity"] for cause in causes.values()), key=SEVERITIES.index, default=None)
    return {
        **{key: old[key] for key in ("rate_hz", "in_g", "degradation")},
        "bands": [{"baseline": _baseline(old["baseline"])}],
        "causes": causes,
        "alarm": severity and {"severity": severity, "since": since},
    }


def _baseline(old: dict[str, Any]) -> dict[str, Any]:
    # The velocity from 2 Hz is the third level now, and the shaft's orders are the last five. None was measured.
    loudest_db, settled_db, sum_db = (
        [*old[key][:2], math.nan, *old[key][2:], *[math.nan] * 5] if old[key] else None
        for key in ("loudest_db", "settled_db", "period_sum_db")
    )
    new = {key: old[key] for key in ("learn_s", "running_s", "period_start_s")}
    period = sum_db and {"readings": old["period_readings"], "sum_db": sum_db, "loudest_db": loudest_db}
    if settled_db:
        learned = {"loudest_db": loudest_db, "settled_db": settled_db, "quiet_rms_db": settled_db[0]}
        return new | learned | {"period": period}
    if sum_db:
        mean_rms_db = sum_db[0] / old["period_readings"]
        return new | {"duties": {round(mean_rms_db / 2): period}, "quiet_rms_db": mean_rms_db}
    return new


def _alarm_since(database: sqlite3.Connection, sensor: str, channel: str) -> str:
    """Returns the time of the first alarm after the machine was last seen without one."""
    since = "1970-01-01T00:00:00.000Z"
    changes = "SELECT verdict FROM history WHERE (sensor, channel) = (?, ?) AND kind > 0 ORDER BY id DESC"
    for (text,) in database.execute(changes, (sensor, channel)):
        verdict = json.loads(text)
        if verdict["status"] in ("learning", "ok"):
            break
        if verdict["status"] in SEVERITIES:
            since = verdict["time"]
    return since


def _signature_key(view: str) -> str:
    """Takes a key such as `12000 Hz, Spectra(window_samples=4096, bins=1344)`."""
    rate_hz, _, features = view.partition(" Hz, ")
    call: Any = ast.parse(features, mode="eval").body
    arguments = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    return signature_key(json.loads(rate_hz), call.func.id.lower(), arguments)
