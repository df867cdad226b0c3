"""Puts events into words: the machine, the cause and what to do."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from edgebear.outputs import advice
from edgebear.outputs.notifying.damping import Row
from edgebear.outputs.text_lines import describe_life
from edgebear.storage.alarms import Event
from edgebear.storage.trends import unix_time_s
from edgebear.verdict import RemainingLife

MOST_MESSAGES = 10  # at once. More are summed up in one.
LONGEST_BODY = 1900  # Discord takes 2,000 characters
HEADLINES = {
    Event.RAISED: "{severity}",
    Event.WORSENED: "worsened to {severity}",
    Event.CLEARED: "the alarm has cleared",
    Event.RELEARNED: "the alarm was reset, and the baseline is being learned again",
    Event.SENSOR_FAILED: "the sensor is faulty",
    Event.SENSOR_RECOVERED: "the sensor works again",
}
KINDS = ("success", "warning", "failure")  # Apprise's names, from the best to the worst


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    kind: str
    last_id: int
    """It is 0 if its events have not been stored."""


def compose(rows: Sequence[Row]) -> list[Message]:
    """The channels of a sensor share a message where they have the same news."""
    groups = [[*group] for _, group in groupby(rows, _title)]
    if len(groups) <= MOST_MESSAGES:
        return [_message(_title(group[0]), _details(group), group) for group in groups]
    latest = {(row["sensor"], row["channel"], row["event"].startswith("sensor")): row for row in rows}.values()
    worst_first = sorted(latest, key=lambda row: -KINDS.index(_kind(row)))
    lines = [f"{_title(row)} (channel {row['channel']}, {_local_time(row)}). {_action(row)}" for row in worst_first]
    return [_message(f"{len(rows)} changes, of which the worst is {_title(worst_first[0])}", lines, rows)]


def _message(title: str, lines: list[str], rows: Sequence[Row]) -> Message:
    body = "\n".join(lines)
    body = body if len(body) <= LONGEST_BODY else body[:LONGEST_BODY] + "…"
    kind = max(map(_kind, rows), key=KINDS.index)
    # A title becomes a header of an e-mail, so it must be one line.
    title = " ".join(title.split())
    return Message(
        title, f"{body}\nSent by edgebear on {socket.gethostname()}.", kind, max(row["id"] or 0 for row in rows)
    )


def _title(row: Row) -> str:
    headline = HEADLINES[Event(row["event"])].format(severity=_severity(row))
    return f"{row['sensor']}{' (simulated)' * row['simulated']}: {headline}"


def _details(rows: Sequence[Row]) -> list[str]:
    # Some services show no title.
    lines = [f"{_title(rows[0])}, at {_local_time(rows[0])}."]
    for row in rows:
        causes = [advice.describe_findings(row["findings"]), *row["reasons"]] if _kind(row) != "success" else []
        causes += [f"life left {describe_life(RemainingLife(**life))}" for life in [row["remaining_life"]] if life]
        lines.append(f"Channel {row['channel']}: {'; '.join(filter(None, causes)) or row['status']}.")
    return [*lines, *dict.fromkeys(f"What to do: {_action(row)}" for row in rows)]


def _action(row: Row) -> str:
    if needed := advice.action(row["status"], _severity(row), row["findings"]):
        return needed
    return "Find out why it rose, and acknowledge it." if row["event"] == Event.CLEARED else "Nothing."


def _severity(row: Row) -> str | None:
    return row["alarm"]["severity"] if row["alarm"] else None


def _kind(row: Row) -> str:
    if row["event"] in (Event.RAISED, Event.WORSENED, Event.SENSOR_FAILED):
        return "failure" if _severity(row) == "danger" else "warning"
    return "success"


def _local_time(row: Row) -> str:
    return f"{datetime.fromtimestamp(unix_time_s(row['time'])).astimezone():%Y-%m-%d %H:%M %Z}"
