"""Is damage located, and rightly, with no training and no baseline?"""

from collections.abc import Iterator
from pathlib import Path

from edgebear import readers
from edgebear.bench.assessment.plant import Installation
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.bearings import CATALOGUE
from edgebear.config.machine import MachineOptions
from edgebear.runtime.replaying import Replay
from edgebear.trainer.datasets import cwru

RPM_BY_LOAD = (1797, 1772, 1750, 1730)
# The stated speed's share of the true one, and the seconds that are heard.
CONDITIONS = {"": (1, None), ", rpm 2% high": (1.02, None), ", rpm 2% low": (0.98, None), ", first 2 s": (1, 2)}
SIMULATED_S, SIMULATED_DAMAGE = 16, 0.05


def on_cwru(folder: Path) -> Iterator[AssessmentRow]:
    """A location counts as right if the last verdict has it, and as wrong if any verdict has another."""
    records = [
        (fault, rpm, readers.read(cwru.find_record(folder, first + load)))
        for fault, firsts in cwru.FIRST_RECORDS.items()
        for first in firsts
        for load, rpm in enumerate(RPM_BY_LOAD)
    ]
    for title, (share, seconds) in CONDITIONS.items():
        right = wrong = in_healthy = 0
        for fault, rpm, recording in records:
            samples_g = recording.samples[0, : seconds and round(seconds * recording.rate_hz)]
            named = _locations(
                Replay([samples_g], recording.rate_hz), MachineOptions.with_bearing(share * rpm, CATALOGUE["6205"])
            )
            right += fault.endswith("race") and named[-1] == fault
            wrong += fault != "healthy" and bool(set(named) - {fault, None})
            in_healthy += fault == "healthy" and any(named)
        yield AssessmentRow(
            f"CWRU{title}",
            "Right race, of 24; wrong, of 36; in 4 healthy",
            f"{right}; {wrong}; {in_healthy}",
            "20 or more; 1 or fewer; 0",
            right >= 20 and wrong <= 1 and not in_healthy,
        )


def on_simulated(machines: int) -> Iterator[AssessmentRow]:
    for fault in CATALOGUE["6205"].fault_orders:
        right = wrong = 0
        for each in map(Installation.draw, range(machines)):
            named = _locations(Replay(each.damaged(fault, SIMULATED_S, SIMULATED_DAMAGE), each.rate_hz), each.options)
            right += named[-1] == fault
            wrong += bool(set(named) - {fault, None})
        yield AssessmentRow(
            f"Simulated {fault.replace('_', '-')} damage", f"Right; wrong, of {machines}", f"{right}; {wrong}"
        )


def _locations(replay: Replay, machine: MachineOptions) -> list[str | None]:
    return [verdict.fault.location if verdict.fault else None for verdict in replay.verdicts(machine)]
