"""Defines the command `edgebear assess`."""

import logging
from typing import Annotated

import typer

from edgebear.cli import options

log = logging.getLogger(__name__)

RESULTS = {True: "met", False: "MISSED", None: ""}


def assess(
    data: options.Data = None,
    hours: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="Hours of simulated healthy machines.")
    ] = 24,
    json: options.Json = False,
) -> None:
    """Score the monitor's verdicts on real rigs and simulated machines, beside their targets."""
    from edgebear.bench.assessment import (
        alarming,
        cost,
        lifetimes,
        locating,
        machines,
        network,
        recognising,
        rigs,
        speeds,
        wearing,
    )
    from edgebear.bench.assessment.rows import AssessmentRow
    from edgebear.cli import display
    from edgebear.trainer.datasets import DATA_SETS

    cwru, pronostia = (DATA_SETS[name].locate(data) for name in ("cwru", "pronostia"))
    records = [*rigs.of_cwru(cwru), *rigs.of_other_rigs(cwru)]
    if all(record.rig == "CWRU" for record in records):
        log.warning("There is no %s in %s, so the diagnosis is scored on CWRU alone.", rigs.INDEX, cwru)
    with display.progress() as progress:
        parts = {
            "real rigs": locating.on_rigs(records),
            "runs to failure": wearing.on_runs(records),
            "bearing-net": network.on_bearing_net(records, machines=100 * hours),
            "misstated speeds": speeds.on_misstated_speeds(records),
            "ramps": speeds.on_ramps(records),
            "ranges of speed": speeds.on_ranges(records),
            "no settings": speeds.with_nothing_given(records),
            "fans": machines.on_fans(),
            "UESTC": machines.on_uestc(data),
            "other faults": machines.on_other_faults(records),
            "PRONOSTIA": alarming.on_pronostia(pronostia),
            "remaining life": lifetimes.on_pronostia(pronostia),
            "healthy machines": alarming.on_healthy(hours, lambda: progress.advance(task)),
            "damaged machines": locating.on_simulated(machines=hours),
            "familiarity": recognising.on_shipped(data),
            "cost": cost.of_the_monitor(seconds=min(150 * hours, 3600)),
        }
        task = progress.add_task("", total=len(parts) + hours)
        rows: list[AssessmentRow] = []
        for doing, part in parts.items():
            progress.update(task, description=doing)
            rows += part
            progress.advance(task)

    if json:
        display.print_json(rows)
        return
    headings = ("Data", "Measure", "Measured", "Plain rule", "Target", "")
    table = display.table("The monitor, with its defaults", *headings, text_columns=len(headings))
    for row in rows:
        table.add_row(row.data, row.measure, row.measured, row.plain_rule, row.target, RESULTS[row.met])
    display.console().print(table)
