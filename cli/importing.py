"""Defines the command `edgebear import`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edgebear.cli.settings import takes_signal

if TYPE_CHECKING:
    from edgebear.config.signal import SignalOptions
    from edgebear.inference.bundle import Bundle

NETWORK, ALARMS = "The network", "Alarms"


def _option(metavar: str, text: str, panel: str | None = None, shown: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=shown)


@takes_signal
def import_network(
    signal: "SignalOptions",
    file: Annotated[Path, typer.Argument(help="An .onnx file, or a .pt2 file that you trust.")],
    rate: Annotated[int, _option("HZ", "The sample rate that the network was trained at.")],
    out: Annotated[Path, _option("DIR", "The new bundle's folder.")],
    name: Annotated[
        str | None, _option("TEXT", "The model's name in verdicts. Keep it for later versions.", None, "the file's")
    ] = None,
    data: Annotated[
        Path | None, _option("PATH", "Recordings, to calibrate INT8, score, and learn what is familiar.")
    ] = None,
    labels: Annotated[
        list[str] | None, _option("A,B,C", "The classes in order, once for each output.", NETWORK)
    ] = None,
    features: Annotated[
        str | None,
        _option("NAME", "The network's input: raw, standardised, spectra, spectrogram or mdfvi.", NETWORK, "raw"),
    ] = None,
    window: Annotated[int | None, _option("SAMPLES", "The window, if the graph leaves it open.", NETWORK)] = None,
    input_scale: Annotated[
        float, _option("X", "Multiplies the input: 9.80665 for a network that takes m/s2.", NETWORK)
    ] = 1,
    outputs: Annotated[
        str | None,
        _option(
            "KIND,...",
            "For each output: logits, probabilities, values, reconstruction or skip, or NAME=KIND.",
            NETWORK,
            "detected",
        ),
    ] = None,
    healthy: Annotated[
        list[str] | None, _option("LABEL", "A healthy class. The others raise a warning.", ALARMS)
    ] = None,
    warning: Annotated[
        list[str] | None, _option("RULE", "What raises a warning: a label, or 'wear>0.5'.", ALARMS)
    ] = None,
    danger: Annotated[list[str] | None, _option("RULE", "What raises danger: a label, or 'hours<24'.", ALARMS)] = None,
) -> None:
    """Make a bundle from your own network, and prove that it gives the same answers."""
    from edgebear.trainer.importing import import_model

    bundle = import_model(
        file,
        rate=rate,
        out=out,
        name=name,
        labels=[[label.strip() for label in each.split(",")] for each in labels or ()],
        features=features,
        window=window,
        input_scale=input_scale,
        outputs=outputs.split(",") if outputs else (),
        healthy=_listed(healthy),
        warning=_listed(warning),
        danger=_listed(danger),
        data=data,
        signal=signal,
    )
    _show(bundle, has_data=bool(data))


def _listed(values: list[str] | None) -> list[str]:
    return [each.strip() for value in values or () for each in value.split(",")]


def _show(bundle: "Bundle", has_data: bool) -> None:
    from edgebear.cli import display
    from edgebear.export.importing.conversion import TOLERANCE
    from edgebear.export.importing.original import Interface
    from edgebear.trainer.alarm_rules import describe_alarms

    manifest = bundle.manifest
    kind = {"raw": "raw samples in g", "standardised": "standardised samples"}.get(manifest.features.kind)
    rows = [
        (
            "Input",
            f"{kind or manifest.features.kind}; windows of {manifest.window_samples:,} at {manifest.rate_hz:,} Hz",
        )
    ]
    for output in Interface.of(manifest.architecture).outputs:
        classes = f": {', '.join(output.labels)}" if output.labels != output.names and output.labels else ""
        rows.append(("Head", f"{', '.join(output.names)}, from the {output.kind} in {output.source!r}{classes}"))
    rows.append(("Parity", f"FP32 matches the source to {TOLERANCE:g}"))
    rows.append(("Scores", f"on {manifest.graphs['fp32'].scored_on}"))
    rows += [(f"  {precision}", display.describe_graph(graph)) for precision, graph in manifest.graphs.items()]
    print(f"{manifest.name}, version {bundle.version}, with {manifest.parameters:,} parameters")
    print(*(f"  {label:8}{text}" for label, text in rows), sep="\n")
    no_alarms = "It raises no alarm. To change that, import it with --labels and --healthy, or with --warning."
    print("\n".join(describe_alarms(manifest.heads)) or no_alarms)
    if not has_data:
        print("Without --data, it has no INT8 graph, and novelty is not checked: it answers on any signal.")
    print(f"Wrote {bundle.folder}. Try: edgebear run --model {shlex.quote(bundle.reference)} --device DEVICE")
