"""`edgebear bench`."""

import logging
import warnings
from pathlib import Path
from typing import Annotated

import typer

from edgebear.cli import options

log = logging.getLogger(__name__)

CHART_SUFFIXES = (".png", ".svg", ".pdf")


def bench(
    models: options.Models = None,
    backend: Annotated[str, typer.Option(help="tensorrt, torch, onnxruntime, or auto for all that can run.")] = "auto",
    precision: options.Precision = None,
    threads: options.Threads = 1,
    full: Annotated[
        bool, typer.Option("--full", help="Add every precision, throughput, memory, power and the rivals.")
    ] = False,
    paced: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also time N windows at one a second, as run sees them.")
    ] = 0,
    chart: Annotated[Path | None, typer.Option(help="Draw the latencies to this .png, .svg or .pdf file.")] = None,
    json: options.Json = False,
) -> None:
    """Time the models beside their peers."""
    from edgebear.bench.plan import make_plan
    from edgebear.bench.suite import Suite
    from edgebear.cli import bench_tables, display
    from edgebear.config.models import shipped_models
    from edgebear.inference.bundle import Bundle
    from edgebear.system import extras

    if backend != "tensorrt" and (warning := extras.unused_gpu_warning()):
        log.warning(warning)
    if chart:
        if chart.suffix.lower() not in CHART_SUFFIXES or not chart.parent.is_dir():
            raise typer.BadParameter(f"--chart takes a {', '.join(CHART_SUFFIXES)} file in a folder that exists.")
        extras.require("--chart", "matplotlib")
    plan = make_plan(Bundle.open_all(models or shipped_models()), backend, precision, full, threads)
    # Redrawn only between steps: a spinner's thread would take time from what is being measured.
    with display.status() as announce, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peers' libraries have much to say about themselves
        report = Suite(plan, announce).run(paced)

    if json:
        display.print_json(report)
    else:
        bench_tables.show(report)
    if not any(row.timings for row in report.rows if not row.is_peer):
        raise typer.Exit(1)
    if chart:
        from edgebear.bench.chart import draw

        draw(report, chart)
