"""`edgebear run`."""

import signal
import sys
from contextlib import closing
from typing import Annotated

import typer

from edgebear.cli import options
from edgebear.cli.options import SIGNAL


def run(
    device: Annotated[str, typer.Option(help="A file, a folder of snapshots, a FIFO, - for stdin, or sim.")],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME|DIR",
            help="A shipped model or a bundle's folder. Repeat for more.",
            show_default="the two light models",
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
    rpm: options.Rpm = None,
    bearing: options.Bearing = None,
    learn: options.Learn = None,
    iso_group: options.IsoGroup = None,
    support: options.Support = None,
    stopped_below: options.StoppedBelow = None,
    state: options.State = None,
    seed: options.Seed = 0,
    pace: Annotated[
        float | None,
        typer.Option(metavar="X", min=0.001, help="Replay at this many times real time.", show_default="full speed"),
    ] = None,
    json: options.Json = False,
) -> None:
    """Give a verdict for each second of a signal."""
    from edgebear.bearings import parse_bearing
    from edgebear.bundle import DEFAULT_MODELS, DEMO, shipped_models
    from edgebear.health.options import MachineOptions
    from edgebear.model import load_all
    from edgebear.outputs import open_output
    from edgebear.recording import SignalOptions
    from edgebear.sources import open_source
    from edgebear.state import State
    from edgebear.watching import paced, watch

    reading = SignalOptions(rate, unit, sensitivity, tuple(channels or ()), sample_format, interleaved, interval, seed)
    geometry = None if bearing is None else parse_bearing(bearing)
    machine = MachineOptions(rpm, geometry, learn, iso_group, support, stopped_below)
    source = open_source(device, reading)
    defaults = shipped_models(DEMO) if source.is_simulated else DEFAULT_MODELS
    loaded = load_all(models or defaults, backend, precision, threads)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the state is stored on the way out
    with (
        closing(State(state)) as kept,
        closing(watch(source, loaded, machine, kept)) as verdicts,
        closing(open_output("json" if json else "live" if sys.stdout.isatty() else "text")) as output,
    ):
        for verdict in paced(verdicts, pace) if pace else verdicts:
            output.send(verdict)
