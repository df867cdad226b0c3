"""Answers this question: do alarms come in time on bearings that fail, and never on machines that are healthy?"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edgebear.bench.assessment.plant import SHIFT_S, Installation
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.machine import MachineOptions
from edgebear.inference.model import load
from edgebear.readers.text.pronostia import RATE_HZ
from edgebear.runtime.replaying import Replay
from edgebear.trainer.datasets import pronostia
from edgebear.verdict import ALARMS, BEARING_PARTS, Verdict

INTERVAL_S, LEARN_S = 10, 600
DANGER_LEAD_S, WARNING_LEAD_S, EARLY_SHARE = 120, 600, 0.05
WATCHING_MODEL = "gmm-net-lite"
VOTES = 5
START_S, STARTS_PER_HOUR = 16, 20
FIRST_RELEASE_LEADS_S = {
    "Bearing1_1": 16_570,
    "Bearing1_2": 1060,
    "Bearing1_3": 9630,
    "Bearing2_1": 7700,
    "Bearing2_2": 5990,
    "Bearing3_1": 200,
    "Bearing3_2": 1970,
}

Flags = NDArray[np.bool_]


def on_pronostia(folder: Path) -> Iterator[AssessmentRow]:
    """The plain rule is twice the baseline's RMS in 3 of 5 snapshots, and a model's distance is tried the same way."""
    model, statuses, by_rms, by_distance = load(WATCHING_MODEL, "onnxruntime"), {}, [], []
    for name in pronostia.whole_runs(folder):
        replay = Replay(pronostia.read_bearing(folder, name), RATE_HZ, INTERVAL_S)
        verdicts = list(replay.verdicts(MachineOptions(learn_s=LEARN_S), [model]))
        statuses[name] = np.array([verdict.status for verdict in verdicts])
        rms_g = np.array([verdict.levels.rms_g for verdict in verdicts], float)
        distances = np.array([(verdict.models[model.name] or {}).get("distance") for verdict in verdicts], float)
        by_rms.append(_voted(rms_g > 2 * np.nanmedian(rms_g[: LEARN_S // INTERVAL_S])))
        by_distance.append(_voted(distances > 1))

    count, row = len(statuses), partial(AssessmentRow, f"PRONOSTIA, {len(statuses)} bearings")
    dangers = [each == "danger" for each in statuses.values()]
    leads_s = [unbroken_s(each) for each in dangers]
    timely = sum(lead_s >= DANGER_LEAD_S for lead_s in leads_s)
    early = sum(each[: len(each) // 2].any() for each in dangers)
    yield row("Danger unbroken for the last 2 min", str(timely), str(count), timely == count)
    yield row("Danger in the first half of life", str(early), "0", not early)
    yield row("Shortest lead of danger", f"{min(leads_s) / 60:.1f} min")

    alarms = {name: np.isin(each, ALARMS) for name, each in statuses.items()}
    (warned, share), (rms_warned, rms_share) = _warnings([*alarms.values()]), _warnings(by_rms)
    least, most = round(count * 6 / 7), f"{EARLY_SHARE:.0%} or less"
    yield row("Alarm unbroken for the last 10 min", str(warned), f"{least} or more", warned >= least, str(rms_warned))
    yield row("First quarter of life in alarm", f"{share:.1%}", most, share <= EARLY_SHARE, f"{rms_share:.1%}")
    yield row(f"The same by {model.name}'s distance", f"{_warnings(by_distance)[1]:.1%}")
    late = sum(unbroken_s(flags) < FIRST_RELEASE_LEADS_S.get(name, 0) for name, flags in alarms.items())
    yield row("Lasting alarm later than the first release's", str(late), "0", not late)
    cleared, rms_cleared = (sum((each[:-1] & ~each[1:]).any() for each in lives) for lives in (alarms.values(), by_rms))
    yield row("Alarm that came and went", str(cleared), "0", not cleared, str(rms_cleared))


def on_healthy(hours: int, on_hour: Callable[[], object]) -> Iterator[AssessmentRow]:
    """Each machine is watched for an hour, of which it learns for ten minutes."""
    alarmed = blamed = stopped = faulty = 0
    for each in map(Installation.draw, range(hours)):
        verdicts = list(Replay(each.healthy(SHIFT_S), each.rate_hz).verdicts(each.options))
        statuses = Counter(verdict.status for verdict in verdicts)
        blamed += any(map(_blames_a_bearing, verdicts))
        alarmed += sum(statuses[status] for status in ALARMS)
        stopped, faulty = stopped + statuses["stopped"], faulty + statuses["sensor_fault"]
        on_hour()
    row = partial(AssessmentRow, f"{hours:,} simulated healthy hours")
    yield row("Machines with a bearing alarm", str(blamed), "0", not blamed)
    yield row("Seconds in any alarm", str(alarmed), "0", not alarmed)
    yield row("Seconds stopped", f"{stopped:,}")
    yield row("Seconds with a sensor fault", str(faulty))

    # The first looks are the shortest, and the only ones that need not be seen twice.
    starts = map(Installation.draw, range(hours, hours + STARTS_PER_HOUR * hours))
    replays = (Replay(each.healthy(START_S), each.rate_hz).verdicts(each.options) for each in starts)
    blamed = sum(any(map(_blames_a_bearing, verdicts)) for verdicts in replays)
    data = f"The first {START_S} s of {STARTS_PER_HOUR * hours:,} more machines"
    yield AssessmentRow(data, "Machines with a bearing alarm", str(blamed), "0", not blamed)


def _blames_a_bearing(verdict: Verdict) -> bool:
    return any(finding.kind in (*BEARING_PARTS, "bearing") for finding in verdict.findings)


def _voted(flags: Flags) -> Flags:
    return np.asarray(sliding_window_view(np.pad(flags, (VOTES - 1, 0)), VOTES).sum(axis=1) > VOTES // 2)


def unbroken_s(flags: Flags) -> int:
    """Returns the time from the first snapshot of the last stretch to the last snapshot of all."""
    return INTERVAL_S * max(int(np.append(flags[::-1], False).argmin()) - 1, 0)


def _warnings(lives: list[Flags]) -> tuple[int, float]:
    first_quarters = np.concatenate([flags[: len(flags) // 4] for flags in lives])
    return sum(unbroken_s(flags) >= WARNING_LEAD_S for flags in lives), float(first_quarters.mean())
