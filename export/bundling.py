"""Makes a bundle's graphs from its FP32 one, calibrating and scoring them on real data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from edgebear.arrays import Floats
from edgebear.dsp.features import Features
from edgebear.errors import EdgebearError
from edgebear.export import graphs, parity
from edgebear.export.lint import lint
from edgebear.export.scoring import Targets, agreement, score
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import CHECKS, graph_file
from edgebear.inference.manifest import Graph, Manifest
from edgebear.inference.selfcheck import Checks

CALIBRATION_WINDOWS, CALIBRATION_BATCH = 1024, 16


@dataclass(frozen=True)
class ScoringData:
    """Real windows: some to calibrate on, and others to score on."""

    description: str
    calibration_g: Floats
    test_g: Floats
    targets: Targets | None
    """Without labels, a graph is scored against the FP32 graph's answers."""


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    files: dict[str, bytes]
    rejected: dict[str, str]
    """Why each precision that is not among the files was left out."""


def assemble(
    manifest: Manifest, features: Features, trained: dict[str, bytes], evidence: ScoringData, precisions: Iterable[str]
) -> Contents:
    """`trained` holds the files that training made, the FP32 graph among them."""
    fp32 = trained[graph_file("fp32")]
    signals_g = parity.check_signals(manifest.window_samples, manifest.training.rms_g["median"])
    # Evenly through the data, so that every class is seen. INT8 clips at the largest value that calibration
    # met, so the check signals join in: recordings of a healthy machine must not hide its failure.
    step = -(-len(evidence.calibration_g) // CALIBRATION_WINDOWS)
    calibration_g = np.concatenate([evidence.calibration_g[::step], signals_g])
    checks = Checks(signals_g, {})
    files, outputs, records, rejected = dict(trained), {}, {}, {}
    for precision in dict.fromkeys(["fp32", *precisions]):
        graph = _convert(fp32, precision, features, calibration_g)
        outputs[precision] = GraphRunner(graph, features).run(evidence.test_g)
        if evidence.targets:
            scores = score(manifest.heads, outputs[precision], evidence.targets)
        else:
            scores = agreement(manifest.heads, outputs[precision], outputs["fp32"])
        records[precision] = Graph(scores, evidence.description, parity.TOLERANCES[precision])
        checks.outputs[precision] = parity.check_outputs(graph, precision, features, signals_g)
        deviations = parity.deviations(checks.outputs[precision], checks.outputs["fp32"])
        problems = [
            *lint(graph, precision),
            *parity.check_failures(precision, deviations),
            *parity.score_failures(precision, scores, records["fp32"].scores),
        ]
        if problems and precision == "fp32":
            raise EdgebearError(f"The network gives no usable graph: {problems[0]}. Train it again.")
        if problems:
            rejected[precision] = "; ".join(problems)
            del records[precision], checks.outputs[precision]
        else:
            files[graph_file(precision)] = graph
    return Contents(replace(manifest, graphs=records), files | {CHECKS: checks.to_bytes()}, rejected)


def _convert(fp32: bytes, precision: str, features: Features, calibration_g: Floats) -> bytes:
    if precision == "int8":
        batches = np.split(calibration_g, range(CALIBRATION_BATCH, len(calibration_g), CALIBRATION_BATCH))
        return graphs.to_int8(fp32, map(features, batches))
    return graphs.to_fp16(fp32) if precision == "fp16" else fp32
