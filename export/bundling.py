"""Makes a bundle's graphs from its FP32 one, calibrating and scoring them on real data."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgebear.arrays import Floats, Outputs
from edgebear.dsp.features import Features
from edgebear.errors import EdgebearError
from edgebear.export import graphs, parity, precisions
from edgebear.export.lint import lint
from edgebear.export.scoring import Targets, agreement, score
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import CHECKS, Bundle, graph_file
from edgebear.inference.manifest import IMPORTED, Graph, Manifest
from edgebear.inference.selfcheck import Checks, deviation

log = logging.getLogger(__name__)

CALIBRATION_WINDOWS, RANKING_WINDOWS = 1024, 16
MOST_LAYERS_KEPT = 4


@dataclass(frozen=True)
class ScoringData:
    """Some windows are there to calibrate on, and the others to score on."""

    description: str
    calibration_g: Floats
    test_g: Floats
    targets: Targets | None
    """A head that has none is scored against the FP32 graph's answers."""


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    files: dict[str, bytes]
    rejected: dict[str, str]
    """This says why each precision that is not among the files was left out."""

    def write(self, folder: Path) -> Bundle:
        bundle = Bundle.write(folder, self.manifest, self.files)
        for precision, problems in self.rejected.items():
            log.warning("The %s graph was left out: %s.", precision, problems)
        return bundle


def levels_of(windows_g: Floats) -> dict[str, float]:
    """Returns the RMS levels that a manifest records."""
    rms_g = np.quantile(windows_g.std(axis=1), [0, 0.5, 1])
    return {key: float(f"{value:.5g}") for key, value in zip(("lowest", "median", "highest"), rms_g, strict=True)}


def assemble(
    manifest: Manifest, features: Features, trained: dict[str, bytes], evidence: ScoringData, wanted: Iterable[str]
) -> Contents:
    """Adds each wanted precision that keeps parity to the files that training made, the FP32 graph among them."""
    converter = _Converter(manifest, features, trained[graph_file("fp32")], evidence)
    files, records, rejected = dict(trained), {}, {}
    for precision in dict.fromkeys(["fp32", *wanted]):
        attempt = converter.best(precision)
        if attempt.problems and precision == "fp32":
            raise EdgebearError(f"The network gives no usable graph: {attempt.problems[0]}. Check its weights.")
        if attempt.problems:
            rejected[precision] = "; ".join(attempt.problems)
            continue
        files[graph_file(precision)], records[precision] = attempt.graph, attempt.record
        converter.checks.outputs[precision] = attempt.check_outputs
    return Contents(replace(manifest, graphs=records), files | {CHECKS: converter.checks.to_bytes()}, rejected)


@dataclass(frozen=True)
class _Attempt:
    graph: bytes
    record: Graph
    check_outputs: Outputs
    problems: list[str]


class _Converter:
    def __init__(self, manifest: Manifest, features: Features, fp32: bytes, evidence: ScoringData) -> None:
        self._manifest, self._features, self._fp32, self._evidence = manifest, features, fp32, evidence
        self._runner = GraphRunner(fp32, features)
        self._test_outputs = self._runner.run(evidence.test_g)
        signals_g = parity.check_signals(
            manifest.window_samples, manifest.training.rms_g["median"], manifest.architecture.kind == IMPORTED
        )
        self.checks = Checks(signals_g, {"fp32": self._runner.run(signals_g)})

    def best(self, precision: str) -> _Attempt:
        """Returns the first graph that keeps parity, or else the one that was converted whole."""
        attempts = (self._judge(precision, *each) for each in self._candidates(precision))
        first = next(attempts)
        return next((each for each in attempts if not each.problems), first) if first.problems else first

    def _candidates(self, precision: str) -> Iterator[tuple[bytes, list[str]]]:
        """Yields graphs that keep more and more layers in FP32, the worst first, each with those layers."""
        fp32 = self._fp32
        if precision == "fp32":
            yield fp32, []
            return
        layers = precisions.weighted_layers(fp32, precision)
        peaks = precisions.measure_peaks(fp32, self._calibration(precision, CALIBRATION_WINDOWS))
        unfit = precisions.beyond_fp16(fp32, peaks) if precision == "fp16" else []

        def convert(kept: Iterable[str]) -> bytes:
            if precision == "fp16":
                return precisions.to_fp16(fp32, {*unfit, *kept})
            return precisions.to_int8(fp32, peaks, set(layers).difference(kept))

        yield convert([]), unfit
        errors = {layer: self._error(precision, convert(set(layers) - {layer})) for layer in layers}
        worst = sorted(layers, key=errors.__getitem__, reverse=True)
        for count in range(1, min(MOST_LAYERS_KEPT, len(layers) - 1) + 1):
            yield convert(worst[:count]), list(dict.fromkeys(unfit + worst[:count]))

    def _windows(self, precision: str, most: int) -> Floats:
        # Evenly through the data, so that every class is seen. INT8 clips at the largest value that calibration
        # met, so the check signals join in: recordings of a healthy machine must not hide its failure.
        real_g, signals_g = self._evidence.calibration_g, self.checks.windows_g
        judged = parity.in_range(self._manifest, precision, signals_g)
        return np.concatenate([real_g[:: -(-len(real_g) // most)], signals_g[judged]])

    def _calibration(self, precision: str, most: int) -> Iterator[Floats]:
        windows_g, size = self._windows(precision, most), graphs.BATCH_WINDOWS
        return (self._features(windows_g[first : first + size]) for first in range(0, len(windows_g), size))

    def _error(self, precision: str, graph: bytes) -> float:
        windows_g = self._windows(precision, RANKING_WINDOWS)
        outputs, fp32 = parity.check_outputs(graph, precision, self._features, windows_g), self._runner.run(windows_g)
        errors = [deviation(outputs[head.name], fp32[head.name], head.scale) for head in self._manifest.heads]
        return float(np.nan_to_num(np.max(errors), nan=np.inf))

    def _judge(self, precision: str, graph: bytes, kept: list[str]) -> _Attempt:
        heads, evidence, fp32 = self._manifest.heads, self._evidence, self._test_outputs
        targets = evidence.targets or {}
        outputs = fp32 if precision == "fp32" else GraphRunner(graph, self._features).run(evidence.test_g)
        scores = agreement(heads, outputs, fp32) | score([h for h in heads if h.name in targets], outputs, targets)
        check_outputs = parity.check_outputs(graph, precision, self._features, self.checks.windows_g)
        problems = [
            *lint(graph, precision, self._manifest.takes_batches),
            *parity.check_failures(precision, parity.deviations(self._manifest, precision, check_outputs, self.checks)),
            *parity.data_failures(precision, heads, outputs, fp32, targets),
        ]
        record = Graph(scores, evidence.description, parity.TOLERANCES[precision], kept)
        return _Attempt(graph, record, check_outputs, problems)
