"""`edgebear run`."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from edgebear.cli import options
from edgebear.cli.options import SIGNAL

DEFAULT_MODELS = ["mtl-cnn-lite", "gmm-net-lite"]


def run(
    device: Annotated[str, typer.Option(help="A file, a folder of snapshots, a FIFO, - for stdin, or sim.")],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME|DIR",
            help="A shipped model or a bundle's folder. Repeat for more.",
            show_default=", ".join(DEFAULT_MODELS),
        ),
    ] = None,
    backend: options.Backend = "auto",
    precision: options.Precision = None,
    threads: options.Threads = 1,
    rate: options.Rate = None,
    unit: options.Unit = None,
    sensitivity: options.Sensitivity = None,
    channels: options.Channels = None,
    sample_format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="Of raw samples: f32, f64, s16 or s32, then le or be.",
            rich_help_panel=SIGNAL,
        ),
    ] = "f32le",
    interleaved: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Channels in a raw stream.", rich_help_panel=SIGNAL)
    ] = 1,
    interval: Annotated[
        float,
        typer.Option(
            parser=options.parse_duration_s,
            metavar="TIME",
            help="Between a folder's snapshots.",
            rich_help_panel=SIGNAL,
        ),
    ] = "10s",  # type: ignore[assignment]
    seed: options.Seed = 0,
    pace: Annotated[
        float | None,
        typer.Option(metavar="X", min=0.001, help="Replay at this many times real time.", show_default="full speed"),
    ] = None,
    json: options.Json = False,
) -> None:
    """Give a verdict for each second of a signal."""
    from edgebear.model import load_all
    from edgebear.outputs import open_output
    from edgebear.recording import SignalOptions
    from edgebear.sources import open_source
    from edgebear.watching import paced, watch

    signal = SignalOptions(rate, unit, sensitivity, tuple(channels or ()), sample_format, interleaved, interval, seed)
    source = open_source(device, signal)
    verdicts = watch(source, load_all(models or DEFAULT_MODELS, backend, precision, threads))
    with closing(open_output("json" if json else "live" if sys.stdout.isatty() else "text")) as output:
        for verdict in paced(verdicts, pace) if pace else verdicts:
            output.send(verdict)
