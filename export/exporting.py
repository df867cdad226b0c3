"""Implements `edgebear export` with one model."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.export import parity
from edgebear.export.bundling import ScoringData, assemble
from edgebear.export.lint import lint
from edgebear.inference.backends import engines
from edgebear.inference.backends.engine_cache import CachedEngine
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Manifest, build_features
from edgebear.inference.model import Model
from edgebear.inference.selfcheck import Checks
from edgebear.system import extras, hardware
from edgebear.system.files import write_atomically

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Exported:
    bundle: Bundle
    precision: str
    deviations: dict[str, float]
    """This is each head's deviation from FP32 on the check signals."""
    onnx_path: Path
    engine_path: Path | None = None
    suited_to: str | None = None

    @property
    def run_arguments(self) -> list[str]:
        backend = ["--backend", "tensorrt"] if self.engine_path and hardware.find_gpu() else []
        return ["--model", self.bundle.reference, "--precision", self.precision, *backend]


def require_gpu_packages() -> None:
    """On a machine with a GPU, an export without an engine would leave its owner on the CPU."""
    if message := extras.unused_gpu_warning():
        raise EdgebearError(message)


def recalibrate(
    manifest: Manifest, trained: dict[str, bytes], precision: str, evidence: ScoringData, folder: Path
) -> Bundle:
    """Writes a new bundle in `folder`, with this precision's graph made and scored on the user's data."""
    contents = assemble(manifest, build_features(manifest.features), trained, evidence, [precision])
    if precision in contents.rejected:
        raise _refusal(manifest, precision, contents.rejected[precision])
    # Named after its content, so that no run overwrites a different one.
    digest = hashlib.sha256(b"".join([contents.manifest.to_json().encode(), *contents.files.values()]))
    path = folder / f"{manifest.name}-{digest.hexdigest()[:8]}"
    return Bundle.open(path.resolve()) if path.exists() else contents.write(path)


def export(bundle: Bundle, precision: str, folder: Path, other_builder: Callable[[], bytes] | None = None) -> Exported:
    """Writes the checked ONNX graph and, if one can be built here, its engine."""
    manifest, graph, checks = bundle.manifest, bundle.graph(precision), Checks.of(bundle)
    outputs = parity.check_outputs(graph, precision, bundle.features, checks.windows_g)
    deviations = parity.deviations(manifest, precision, outputs, checks)
    if problems := [*lint(graph, precision, manifest.takes_batches), *parity.check_failures(precision, deviations)]:
        raise _refusal(manifest, precision, "; ".join(problems))

    stem = f"{manifest.name}.{precision}"
    if (taken := folder / f"{stem}.onnx").is_file() and taken.read_bytes() != graph:
        stem = f"{manifest.name}-{bundle.version}.{precision}"
        log.warning("%s holds another model, and is kept. This one's files are named %s.", taken, stem)
    exported = Exported(bundle, precision, deviations, folder / f"{stem}.onnx")
    write_atomically(exported.onnx_path, graph)
    engine_path, label_path = folder / f"{stem}.engine", folder / f"{stem}.engine.json"
    digest = hashlib.sha256(graph).hexdigest()
    if label_path.is_file() and digest not in label_path.read_text():  # its own graph has been removed
        engine_path.unlink(missing_ok=True)
        label_path.unlink()
    if not engines.can_build():
        return exported

    plan = _proven_engine(bundle, precision, other_builder)
    label = {"suited_to": engines.suited_to(), "onnx_sha256": digest}
    write_atomically(engine_path, plan)
    write_atomically(label_path, json.dumps(label, indent=2).encode())
    return replace(exported, engine_path=engine_path, suited_to=label["suited_to"])


def _proven_engine(bundle: Bundle, precision: str, other_builder: Callable[[], bytes] | None) -> bytes:
    cached = CachedEngine(bundle.graph(precision), f"{bundle.manifest.name} {precision}")
    if other_builder:
        cached.store(other_builder())
    if hardware.find_gpu():
        try:
            Model(bundle, "tensorrt", precision)  # which checks the engine as it loads
        except EdgebearError:
            cached.path.unlink(missing_ok=True)
            raise
    return cached.get()


def _refusal(manifest: Manifest, precision: str, problems: str) -> EdgebearError:
    return EdgebearError(f"{manifest.name} was not written in {precision}: {problems}. Use a higher precision.")
