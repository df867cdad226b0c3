"""Options that several commands take, declared once."""

import re
from pathlib import Path
from typing import Annotated

import typer

SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
SIGNAL, MACHINE = "Signal", "Machine"


def parse_duration_s(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in SECONDS_PER_UNIT:
        raise typer.BadParameter(f"{text!r} is no duration such as 500ms, 10s, 5m or 24h.")
    return float(match[1]) * SECONDS_PER_UNIT[match[2]]


Models = Annotated[
    list[str] | None,
    typer.Argument(metavar="[MODEL]...", help="Shipped models or bundles' folders.", show_default="all shipped"),
]
Backend = Annotated[str, typer.Option(metavar="NAME", help="auto, tensorrt, torch or onnxruntime.")]
Precision = Annotated[
    str | None, typer.Option(metavar="NAME", help="fp32, fp16 or int8.", show_default="the back end's fastest")
]
Threads = Annotated[int, typer.Option(metavar="N", min=1, max=1024, help="CPU threads for each network.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Data = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="The data set's folder.", show_default="$EDGEBEAR_DATA, or the cache"),
]
Protocol = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="How the data is split: paper, four-fold, time, load, size or bearing. load:2 names one fold.",
        show_default="the model's own",
    ),
]
Epochs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Of training.", show_default="the model's own")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**31, help="The same seed gives the same result.")]

Rate = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="Where the source does not state it.", rich_help_panel=SIGNAL),
]
Unit = Annotated[str | None, typer.Option(metavar="UNIT", help="g or m/s2.", show_default="g", rich_help_panel=SIGNAL)]
Sensitivity = Annotated[
    float | None,
    typer.Option(metavar="S", help="Stored values for each unit, such as counts per g.", rich_help_panel=SIGNAL),
]
Channels = Annotated[
    list[str] | None,
    typer.Option("--channel", metavar="NAME", help="A channel to read. Repeat for more.", rich_help_panel=SIGNAL),
]

Rpm = Annotated[
    float | None, typer.Option(metavar="N", help="The shaft's speed, to within 2%.", rich_help_panel=MACHINE)
]
Bearing = Annotated[
    str | None,
    typer.Option(
        metavar="TYPE",
        help="Such as 6205, or balls=9,ball_mm=7.94,pitch_mm=39.04,angle_deg=0. With --rpm, damage is located.",
        rich_help_panel=MACHINE,
    ),
]
Learn = Annotated[
    float | None,
    typer.Option(
        parser=parse_duration_s,
        metavar="TIME",
        help="Running time in which the machine's normal is learned.",
        show_default="24h; less for a replay",
        rich_help_panel=MACHINE,
    ),
]
IsoGroup = Annotated[
    int | None,
    typer.Option(metavar="N", help="Of ISO 20816-3: 1 over 300 kW, 2 from 15 kW.", rich_help_panel=MACHINE),
]
Support = Annotated[
    str | None, typer.Option(metavar="KIND", help="rigid or flexible, for the ISO zone.", rich_help_panel=MACHINE)
]
StoppedBelow = Annotated[
    float | None,
    typer.Option(
        metavar="G", help="The RMS under which it is not running.", show_default="automatic", rich_help_panel=MACHINE
    ),
]
State = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep the normal and the alarms here, across restarts.", rich_help_panel=MACHINE),
]
