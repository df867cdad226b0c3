"""Implements `edgebear import`: from a user's network, and perhaps recordings, to a bundle."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from edgebear.config.signal import SignalOptions
from edgebear.dsp.features import Features
from edgebear.errors import EdgebearError, first_line
from edgebear.export.bundling import ScoringData, assemble, levels_of
from edgebear.export.importing import loading
from edgebear.export.importing.conversion import Converted, NetworkOptions, convert, require_parity, with_scales
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import LIKENESS, PLAIN_GRAPH, PRECISIONS, Bundle, claim_folder, graph_file
from edgebear.inference.manifest import IMPORTED, Manifest, Threshold, Training, build_features, describe_features
from edgebear.recording import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from edgebear.system import extras
from edgebear.trainer import anomaly, evidence
from edgebear.trainer.alarm_rules import with_alarms

log = logging.getLogger(__name__)

CHECKPOINTS = (".pt", ".pth", ".ckpt", ".safetensors")
USUAL_LEVELS_G = {"lowest": 0.3, "median": 0.3, "highest": 0.3}  # for the check signals, where there is no data


def import_model(
    file: str | Path,
    *,
    rate: float,
    out: str | Path,
    name: str | None = None,
    labels: Sequence[str] | Sequence[Sequence[str]] = (),
    features: str | Features | None = None,
    window: int | None = None,
    input_scale: float = 1.0,
    outputs: Sequence[str] = (),
    healthy: Sequence[str] = (),
    warning: Sequence[str] = (),
    danger: Sequence[str] = (),
    data: str | Path | None = None,
    signal: SignalOptions | None = None,
) -> Bundle:
    """Makes a bundle in the folder `out` from an ONNX file or a `torch.export` program, and returns it.

    The arguments are the options of `edgebear import`. `labels` is a list of class names, or one such list for each
    output. `signal` says how to read the recordings in `data`. A .pt2 file can run code, so load only one you trust.
    """
    file, out = Path(file), Path(out)
    if not LOWEST_RATE_HZ <= rate <= HIGHEST_RATE_HZ:
        raise EdgebearError(
            f"The sample rate is {rate:g} Hz. Give a --rate of {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ:,}."
        )
    if not 0 < input_scale < float("inf"):
        raise EdgebearError(f"--input-scale is {input_scale:g}. Give a number above zero.")
    if data and not Path(data).exists():
        raise EdgebearError(f"There is no file or folder {data}. Check the path.")
    claim_folder(out)
    lists = [labels] if labels and isinstance(labels[0], str) else labels
    network = _read(file, NetworkOptions(features, window, input_scale, outputs, [[*map(str, each)] for each in lists]))

    manifest = Manifest(
        name=re.sub(r"[^\w.-]+", "-", name or file.stem).strip(".-") or IMPORTED,
        architecture=network.interface.to_part(),
        parameters=network.parameters,
        rate_hz=round(rate),
        window_samples=network.features.window_samples,
        features=describe_features(network.features),
        heads=with_alarms(network.heads, healthy, warning, danger),
        training=Training(IMPORTED, "none", 0, {"healthy": list(healthy)}, 0, USUAL_LEVELS_G),
        takes_batches=network.takes_batches,
    )
    files = {graph_file("fp32"): network.fp32, PLAIN_GRAPH: network.original}
    if data:
        manifest, files, scoring = with_recordings(manifest, files, Path(data), signal or SignalOptions())
    else:
        description = f"{len(network.probes_g)} synthetic windows, against FP32's answers"
        scoring = ScoringData(description, network.probes_g, network.probes_g, None)
    contents = assemble(manifest, network.features, files, scoring, PRECISIONS if data else ["fp16"])
    if not manifest.takes_batches:
        log.warning("The graph cannot take several windows at once, so it will take them one by one.")
    return contents.write(out)


def with_recordings(
    manifest: Manifest, files: dict[str, bytes], path: Path, options: SignalOptions
) -> tuple[Manifest, dict[str, bytes], ScoringData]:
    """Learns from recordings what an imported network's graph cannot say: what is familiar, and what is usual."""
    features = build_features(manifest.features)
    known, others = evidence.halves(Bundle(path, manifest, features, ""), path, options)
    answers = GraphRunner(files[graph_file("fp32")], features).run(known.windows_g)
    heads = with_scales(manifest.heads, answers, share=1)
    for index, head in enumerate(heads):
        if head.is_anomaly_score:
            scores = answers[head.name][known.targets[head.name] == 0]
            if not len(scores):
                raise EdgebearError(
                    f"{path} has no healthy recording, from which {head.name} takes its limit. Add one."
                )
            thresholds = head.thresholds
            if not any(each.status == "warning" for each in thresholds):
                thresholds = [Threshold("warning", anomaly.limit_for(scores, power=2)), *thresholds]
            (heads[index],) = with_scales([replace(head, thresholds=thresholds)], {head.name: scores})
    training = replace(manifest.training, rms_g=levels_of(known.windows_g))
    likeness = {LIKENESS: evidence.likeness_of(known, others, features).to_bytes()}
    return replace(manifest, heads=heads, training=training), files | likeness, evidence.evidence_from(known, others)


def _read(file: Path, options: NetworkOptions) -> Converted:
    loading.check_file(file)
    if file.suffix.lower() in CHECKPOINTS:
        raise EdgebearError(
            f"{file} is a checkpoint, which edgebear cannot run. Load it into your network, save that with "
            "torch.onnx.export or torch.export.save, and import the result."
        )
    if file.suffix.lower() != ".pt2":
        with _naming_damage(file, "an ONNX file"):
            return convert(loading.load_onnx(file), options)

    extras.require("Importing a .pt2 file", "torch", "onnxscript")
    from edgebear.trainer.programs import Program

    log.warning("A .pt2 file can run any code as it loads. Import only one that you made or trust; ONNX runs none.")
    with _naming_damage(file, "a program that this PyTorch can export"):
        program = Program(file)
        network = convert(program.to_onnx(), options)
        expected = program.answers(network.interface, network.features(network.probes_g))
    actual = GraphRunner(network.fp32, network.features).run(network.probes_g)
    require_parity(network.heads, actual, expected, "the program")
    return network


@contextmanager
def _naming_damage(file: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (EdgebearError, PermissionError):
        raise
    except Exception as error:  # protobuf, ONNX, ONNX Runtime and PyTorch each raise several types
        raise EdgebearError(
            f"{file} is damaged, or is not {kind} ({first_line(error)[:300]}). Export it again."
        ) from error
