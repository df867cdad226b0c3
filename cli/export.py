"""Defines the command `edgebear export`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgebear.cli import options
from edgebear.cli.settings import takes_signal

if TYPE_CHECKING:
    from edgebear.config.signal import SignalOptions
    from edgebear.export.exporting import Exported


@takes_signal
def export(
    signal: "SignalOptions",
    models: options.Models = None,
    precision: Annotated[str, typer.Option(metavar="NAME", help="The graph's precision: fp32, fp16 or int8.")] = "fp16",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")] = Path("exported"),
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Calibrate and score again on these recordings.")
    ] = None,
    via: Annotated[
        str, typer.Option(metavar="ROUTE", help="How to build the engine: onnx or torch-tensorrt.")
    ] = "onnx",
) -> None:
    """Write checked ONNX graphs, and build their TensorRT engines."""
    from edgebear.config.models import shipped_models
    from edgebear.inference.bundle import Bundle
    from edgebear.trainer.api import export_model

    for bundle in Bundle.open_all(models or shipped_models()):
        _show(export_model(bundle, precision=precision, out=out, data=data, via=via, signal=signal))


def _show(exported: "Exported") -> None:
    from edgebear.cli.display import describe_graph

    def sized(path: Path) -> str:
        return f"{path} ({path.stat().st_size / 1000:,.0f} KB)"

    graphs = exported.bundle.manifest.graphs
    engine = "will be built on the device, at its first run"
    if exported.engine_path:
        engine = f"{sized(exported.engine_path)}, for {exported.suited_to}"
    deviations = ", ".join(f"{head} {value:.2g}" for head, value in exported.deviations.items())
    rows = {
        "ONNX": sized(exported.onnx_path),
        "Engine": engine,
        "Checks": f"lint passed; deviation from FP32 on the check signals: {deviations}",
        "Scores": f"on {graphs[exported.precision].scored_on}",
        **{f"  {each}": describe_graph(graphs[each]) for each in ("fp32", exported.precision)},
        "Run": shlex.join(["edgebear", "run", "--device", "sim", *exported.run_arguments]),
    }
    print(exported.bundle.manifest.name, *(f"  {label:8}{text}" for label, text in rows.items()), sep="\n")
