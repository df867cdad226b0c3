"""`edgebear assess`."""

from typing import Annotated

import typer

from edgebear.cli import options

RESULTS = {True: "met", False: "MISSED", None: ""}


def assess(
    data: options.Data = None,
    hours: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="Of simulated healthy machines.")] = 24,
    json: options.Json = False,
) -> None:
    """Score the monitor's verdicts on CWRU, PRONOSTIA and simulated machines, beside their targets."""
    from edgebear.bench.assessment import alarming, cost, lifetimes, locating, recognising
    from edgebear.bench.assessment.rows import AssessmentRow
    from edgebear.cli import display
    from edgebear.trainer.datasets import DATA_SETS

    cwru, pronostia = (DATA_SETS[name].locate(data) for name in ("cwru", "pronostia"))
    with display.progress() as progress:
        parts = {
            "CWRU": locating.on_cwru(cwru),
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
    table = display.table("The monitor, with its defaults", "Data", "Measure", "Measured", "Target", "", text_columns=5)
    for row in rows:
        table.add_row(row.data, row.measure, row.measured, row.target, RESULTS[row.met])
    display.console().print(table)
