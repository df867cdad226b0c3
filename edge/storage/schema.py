"""Defines the stored form of a channel's state. Attributes may be renamed, but the quoted keys are the format."""

import json

from edgebear.health.baseline import Baseline, Tally
from edgebear.health.evidence import Vote
from edgebear.health.life import Degradation
from edgebear.health.persistence import RecentLevels
from edgebear.health.resting import Rest
from edgebear.health.speed import InstrumentSpeed, LastSpeed, Motion
from edgebear.health.speed_bands import SpeedBand
from edgebear.health.state import Cause, ChannelState
from edgebear.health.trend import CombTrend
from edgebear.inference.novelty import BaselineSignatures
from edgebear.storage.codecs import ARRAY, TUPLE, dict_of, list_of, record
from edgebear.verdict import Alarm, Evidence, Finding, Speed, Tone

FORMAT_VERSION = 2
TABLES = (
    "CREATE TABLE channels (sensor TEXT, channel TEXT, part TEXT, fields TEXT, PRIMARY KEY (sensor, channel, part))",
    "CREATE TABLE tails (sensor TEXT, channel TEXT, content BLOB, PRIMARY KEY (sensor, channel))",
    "CREATE TABLE history (id INTEGER PRIMARY KEY AUTOINCREMENT, sensor TEXT, channel TEXT, kind INT, verdict TEXT)",
    "CREATE INDEX by_channel ON history (sensor, channel, id)",
    "CREATE INDEX by_kind ON history (kind, id)",
    "CREATE TABLE cursors (reader TEXT PRIMARY KEY, id INTEGER)",
)

TONE = record(Tone, frequency_hz="frequency_hz", order="order", prominence_db="prominence_db")
EVIDENCE = record(
    Evidence,
    band_hz=("band_hz", TUPLE),
    tone=("tone", TONE),
    harmonics=("harmonics", list_of(TONE)),
    sidebands=("sidebands", list_of(TONE)),
)
FINDING = record(
    Finding, kind="kind", component="component", confidence="confidence", evidence=("evidence", list_of(EVIDENCE))
)
CAUSE = record(
    Cause,
    severity="severity",
    reasons="reasons",
    finding=("finding", FINDING),
    relief="relief",
    rpm="rpm",
    others=("others", list_of(FINDING)),
)
VOTE = record(Vote, severity="severity", reason="reason", finding=("finding", FINDING))
TALLY = record(Tally, readings="readings", sum_db=("sum_db", ARRAY), loudest_db=("loudest_db", ARRAY))
BASELINE = record(
    Baseline,
    learn_s="learn_s",
    running_s="running_s",
    duties=("duties", dict_of(TALLY, int)),
    quiet_rms_db="quiet_rms_db",
    loudest_db=("loudest_db", ARRAY),
    settled_db=("settled_db", ARRAY),
    period=("period", TALLY),
    period_start_s="period_start_s",
)
COMB = record(CombTrend, since_s="since_s", baseline_depth="baseline_depth", is_learned="is_learned", depths="depths")
BAND = record(
    SpeedBand,
    rpm="rpm",
    baseline=("baseline", BASELINE),
    recent=("recent", record(RecentLevels, levels_db=("levels_db", ARRAY), covers_s="covers_s")),
    combs=("combs", dict_of(COMB)),
)
REST = record(
    Rest,
    settings="settings",
    calm_looks="calm_looks",
    looked_db="looked_db",
    rested_s="rested_s",
    sum_db="sum_db",
    seconds="seconds",
)
CHANNEL = record(
    ChannelState,
    rate_hz="rate_hz",
    in_g="in_g",
    is_unitless="is_unitless",
    scale="scale",
    last_speed=("last_speed", record(LastSpeed, speed_hz="speed_hz", line_power="line_power")),
    bands=("bands", list_of(BAND)),
    band_index="band_index",
    running_readings="running_readings",
    causes=("causes", dict_of(CAUSE)),
    alarm=("alarm", record(Alarm, severity="severity", since="since", acknowledged="acknowledged")),
    votes=("votes", dict_of(list_of(VOTE))),
    last_look="last_look",
    has_impacts="has_impacts",
    rest=("rest", REST),
    degradation=("degradation", record(Degradation, onset_s="onset_s", now_s="now_s", risen_db="risen_db")),
)
MOTIONS = list_of(
    record(
        Motion,
        speed=("speed", record(Speed, rpm="rpm", source="source")),
        shown_hz="shown_hz",
        contradiction="contradiction",
        instrument=("instrument", record(InstrumentSpeed, source="source", profile_hz=("profile_hz", ARRAY))),
    )
)
SIGNATURES = dict_of(record(BaselineSignatures, examples_db="examples_db", seen="seen", stride="stride"))


def to_parts(state: ChannelState) -> dict[str, str]:
    """The signatures are most of a state and stand still once they are learned, so they are stored apart."""
    return {"state": json.dumps(CHANNEL.encode(state)), "signatures": json.dumps(SIGNATURES.encode(state.signatures))}


def from_parts(parts: dict[str, str]) -> ChannelState:
    state: ChannelState = CHANNEL.decode(json.loads(parts["state"]))
    state.signatures = SIGNATURES.decode(json.loads(parts["signatures"]))
    return state


def signature_key(rate_hz: float, kind: str, arguments: dict[str, object]) -> str:
    """Names what a model reads of a signal, which retraining it does not change."""
    return json.dumps([rate_hz, kind, arguments], sort_keys=True)
