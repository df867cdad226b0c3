"""Defines the command `edgebear bench`."""

import logging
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
        bool,
        typer.Option("--full", help="Add every precision, throughput, memory, power, the rivals and 256 channels."),
    ] = False,
    monitor: Annotated[
        bool, typer.Option("--monitor", help="Time the whole monitor, and only those models that are named.")
    ] = False,
    paced: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also time N windows at one a second, as run sees them.")
    ] = 0,
    chart: Annotated[Path | None, typer.Option(help="Draw the latencies to this .png, .svg or .pdf file.")] = None,
    compare: Annotated[
        Path | None, typer.Option(metavar="OLD.json", help="Show what changed since this --json report.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Time the models and the whole monitor beside their peers."""
    from edgebear.bench.api import bench_models
    from edgebear.cli import bench_tables, display
    from edgebear.system import extras

    if backend != "tensorrt" and (warning := extras.unused_gpu_warning()):
        log.warning(warning)
    if chart:
        if monitor and not models:
            raise typer.BadParameter("--chart draws the models' latencies. Name a model, or leave out --monitor.")
        if chart.suffix.lower() not in CHART_SUFFIXES or not chart.parent.is_dir():
            raise typer.BadParameter(f"--chart takes a {', '.join(CHART_SUFFIXES)} file in a folder that exists.")
        extras.require("--chart", "matplotlib")
    # Redrawn only between steps: a spinner's thread would take time from what is being measured.
    with display.status() as announce:
        report = bench_models(
            *models or (),
            backend=backend,
            precision=precision,
            threads=threads,
            full=full,
            monitor=monitor,
            paced=paced,
            compare=compare,
            on_step=announce,
        )

    if json:
        display.print_json(report)
    else:
        bench_tables.show(report)
    if not any(row.timings for row in report.rows if not row.is_peer) and not any(row.ours for row in report.monitor):
        raise typer.Exit(1)
    if chart:
        from edgebear.bench.chart import draw

        draw(report, chart)
