"""Options that several commands take, declared once."""

from pathlib import Path
from typing import Annotated

import typer

SIGNAL = "Signal"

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
    typer.Option(metavar="HZ", help="Where the source does not state it, or has several.", rich_help_panel=SIGNAL),
]
Unit = Annotated[str | None, typer.Option(metavar="UNIT", help="g or m/s2.", show_default="g", rich_help_panel=SIGNAL)]
Sensitivity = Annotated[
    float | None,
    typer.Option(metavar="S", help="Stored values for each unit, such as counts or mV per g.", rich_help_panel=SIGNAL),
]
Channels = Annotated[
    list[str] | None,
    typer.Option("--channel", metavar="NAME", help="A channel to read. Repeat for more.", rich_help_panel=SIGNAL),
]
