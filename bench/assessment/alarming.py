"""Do alarms come in time on bearings that fail, and never on machines that are sound?"""

from collections.abc import Callable, Iterator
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
from edgebear.verdict import ALARMS

INTERVAL_S, LEARN_S = 10, 600
DANGER_LEAD_S, WARNING_LEAD_S, EARLY_SHARE = 120, 600, 0.05
WATCHING_MODEL = "gmm-net-lite"
VOTES = 5

Flags = NDArray[np.bool_]


def on_pronostia(folder: Path) -> Iterator[AssessmentRow]:
    """Beside two other rules for a warning, each with 3 of 5 snapshots."""
    model, statuses, by_rms, by_distance = load(WATCHING_MODEL, "onnxruntime"), [], [], []
    for name in pronostia.whole_runs(folder):
        replay = Replay(pronostia.read_bearing(folder, name), RATE_HZ, INTERVAL_S)
        verdicts = list(replay.verdicts(MachineOptions(learn_s=LEARN_S), [model]))
        statuses.append(np.array([verdict.status for verdict in verdicts]))
        rms_g = np.array([verdict.levels.rms_g for verdict in verdicts], float)
        distances = np.array([(verdict.models[model.name] or {}).get("distance") for verdict in verdicts], float)
        by_rms.append(_voted(rms_g > 2 * np.nanmedian(rms_g[: LEARN_S // INTERVAL_S])))
        by_distance.append(_voted(distances > 1))

    count, data = len(statuses), f"PRONOSTIA, {len(statuses)} bearings"
    dangers = [each == "danger" for each in statuses]
    leads_s = [unbroken_s(each) for each in dangers]
    timely = sum(lead_s >= DANGER_LEAD_S for lead_s in leads_s)
    early = sum(each[: len(each) // 2].any() for each in dangers)
    measure = "Danger unbroken for the last 2 min; in the first half"
    yield AssessmentRow(data, measure, f"{timely}; {early}", f"{count}; 0", timely == count and not early)
    yield AssessmentRow(
        data, "Shortest and longest lead of danger", f"{min(leads_s) / 60:.1f}; {max(leads_s) / 60:.0f} min"
    )

    measure = "Warning unbroken for the last 10 min; first quarter in alarm"
    warned, early_share = _warnings([np.isin(each, ALARMS) for each in statuses])
    least = round(count * 6 / 7)
    met = warned >= least and early_share <= EARLY_SHARE
    yield AssessmentRow(
        data, measure, f"{warned}; {early_share:.1%}", f"{least} or more; {EARLY_SHARE:.0%} or less", met
    )
    for rule, flags in (("twice the baseline RMS", by_rms), (f"{model.name}'s distance over 1", by_distance)):
        yield AssessmentRow(data, f"The same by {rule}", "{}; {:.1%}".format(*_warnings(flags)))


def on_healthy(hours: int, on_hour: Callable[[], object]) -> Iterator[AssessmentRow]:
    """Each machine is watched for an hour, of which it learns for ten minutes."""
    alarmed = located = stopped = faulty = 0
    for each in map(Installation.draw, range(hours)):
        for verdict in Replay(each.healthy(SHIFT_S), each.rate_hz).verdicts(each.options):
            alarmed += verdict.status in ALARMS
            located += verdict.fault is not None
            stopped += verdict.status == "stopped"
            faulty += verdict.status == "sensor_fault"
        on_hour()
    data = f"{hours} simulated healthy hours"
    yield AssessmentRow(
        data, "Seconds in alarm; with damage located", f"{alarmed}; {located}", "0; 0", not alarmed + located
    )
    yield AssessmentRow(data, "Seconds stopped; with a sensor fault", f"{stopped:,}; {faulty}")


def _voted(flags: Flags) -> Flags:
    return np.asarray(sliding_window_view(np.pad(flags, (VOTES - 1, 0)), VOTES).sum(axis=1) > VOTES // 2)


def unbroken_s(flags: Flags) -> int:
    """From the first snapshot of the last stretch to the last snapshot of all."""
    return INTERVAL_S * max(int(np.append(flags[::-1], False).argmin()) - 1, 0)


def _warnings(lives: list[Flags]) -> tuple[int, float]:
    first_quarters = np.concatenate([flags[: len(flags) // 4] for flags in lives])
    return sum(unbroken_s(flags) >= WARNING_LEAD_S for flags in lives), float(first_quarters.mean())
