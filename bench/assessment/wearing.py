"""Does the alarm come early on a bearing that wears to its end, and does it last?"""

from collections.abc import Iterator, Sequence

import numpy as np

from edgebear.bench.assessment import lifetimes, plain_rule
from edgebear.bench.assessment.rigs import RigRecord
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.machine import MachineOptions
from edgebear.dsp.combs import FaultOrders
from edgebear.health.life import LAW
from edgebear.runtime.replaying import Replay

# Each run's rig and the start of its files' names, the seconds for which a file's number counts, the seconds that are
# learned, and the number of the file at which the first release raised its alarm.
RUNS = {"XJTU-SY Bearing1_1": ("xjtu", "", 60, 738, 73), "IMS test 2": ("ims", "test2_", 600, 162_000, 905)}


def on_runs(records: Sequence[RigRecord]) -> Iterator[AssessmentRow]:
    for data, (rig, prefix, unit_s, learn_s, released) in RUNS.items():
        own = (each for each in records if each.rig == rig and each.path.name.startswith(prefix))
        run = dict(sorted((int(each.path.stem.removeprefix(prefix)), each) for each in own))
        if len(run) < 2 or not (bearing := (first := run[min(run)]).bearing):
            continue
        numbers, signals = np.array([*run]), [each.read() for each in run.values()]
        interval_s = unit_s * float(np.median(np.diff(numbers)))
        replay = Replay([samples for samples, _ in signals], signals[0][1], interval_s)
        results = list(replay.results(MachineOptions.with_bearing(first.rpm, bearing, learn_s)))
        ours = np.array([each.verdict.alarm is not None for each in results])
        plain = np.array(
            [bool(plain_rule.name_part(*each, first.rpm / 60, FaultOrders.of(bearing))) for each in signals]
        )

        start, plain_start = (numbers[each][0] if each.any() else "none" for each in (ours, plain))
        met = bool(ours[numbers <= released].any())
        yield AssessmentRow(
            data, "Snapshot of the first alarm", str(start), f"{released} or less", met, str(plain_start)
        )
        gaps, plain_gaps = (int(np.sum(each[:-1] & ~each[1:])) for each in (ours, plain))
        yield AssessmentRow(data, "Times that the alarm cleared", str(gaps), "0", not gaps, str(plain_gaps))
        # Only a run that has all of its snapshots says how much life was left.
        decline = lifetimes.decline_of([each.degradation for each in results], interval_s)
        if interval_s == unit_s and decline.degradations:
            yield AssessmentRow(
                data, "Truth in the remaining life's interval", f"{lifetimes.judge(LAW, decline)[0]:.0%}"
            )
