"""Options that several commands take, declared once."""

from pathlib import Path
from typing import Annotated

import typer

Models = Annotated[
    list[str] | None,
    typer.Argument(metavar="MODEL", help="Shipped models or bundles' folders.", show_default="all shipped"),
]
Backend = Annotated[str, typer.Option(metavar="NAME", help="The back end: auto, tensorrt, torch or onnxruntime.")]
Precision = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The networks' precision: fp32, fp16 or int8.", show_default="the back end's fastest"
    ),
]
Threads = Annotated[int, typer.Option(metavar="N", min=1, max=1024, help="CPU threads for each network.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Data = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="A folder of your own recordings, or of a public data set.",
        show_default="$EDGEBEAR_DATA, or the cache",
    ),
]
Protocol = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The split: recording or time. Public sets have paper, four-fold, time, load, size and bearing.",
        show_default="the model's own",
    ),
]
Epochs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Number of training epochs.", show_default="the model's own")
]
Seed = Annotated[
    int, typer.Option(metavar="N", min=0, max=2**31, help="Random seed. The same seed gives the same result.")
]
