"""Defines a bundle, the unit of deployment: a folder with a manifest, weights, ONNX graphs and check signals."""

import hashlib
import json
import math
import re
import shlex
import shutil
import tempfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from edgebear.config.models import DEMO, SHIPPED, ever_shipped_weights, shipped_folders, shipped_models
from edgebear.dsp.features import Features
from edgebear.dsp.resampling import PASSBAND
from edgebear.errors import EdgebearError
from edgebear.inference.manifest import FORMAT_VERSION, Manifest, build_features
from edgebear.system.files import write_atomically

PRECISIONS = ("fp32", "fp16", "int8")
MANIFEST, WEIGHTS, CHECKS = "manifest.json", "weights.safetensors", "checks.npz"
LIKENESS = "likeness.npz"  # what the training signals looked like
PLAIN_GRAPH = "plain.onnx"  # the FP32 network without our rewrites, where it has any: what peers run
INPUT_NAME = "features"  # of each graph; its outputs are named after the heads
VERSION_DIGITS = 8
EXPORTED_FILE = re.compile(rf".+\.({'|'.join(PRECISIONS)})\.(?:onnx|engine|engine\.json)")


def graph_file(precision: str) -> str:
    return f"{precision}.onnx"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    features: Features
    version: str
    """The version is the start of the manifest's checksum, which changes with any weight, label or threshold."""

    @classmethod
    def open(cls, model: str | Path) -> "Bundle":
        """`model` is a shipped model's name, or else a bundle's folder."""
        folder = shipped_folders().get(model, Path(model)) if isinstance(model, str) else model
        if not (folder / MANIFEST).exists():
            raise _not_a_bundle(folder)
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise EdgebearError(f"The bundle {folder} has a newer format. Upgrade edgebear to use it.")
            version = fields["checksum"][:VERSION_DIGITS]
            manifest = Manifest.from_fields(fields)
            if manifest.name != Path(manifest.name).name:
                raise ValueError("its name is not a file name")
            return cls(folder, manifest, build_features(manifest.features), version)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise _damaged(folder, f"{MANIFEST}: {error!r}") from error

    @classmethod
    def open_all(cls, models: Sequence[str | Path]) -> list["Bundle"]:
        """Results and files go by name, so those that share one take their folders' names."""
        bundles = [cls.open(model) for model in dict.fromkeys(models)]
        names = [bundle.manifest.name for bundle in bundles]
        names = [
            each.folder.resolve().name if names.count(name) > 1 else name
            for each, name in zip(bundles, names, strict=True)
        ]
        if len(set(names)) < len(names):
            raise EdgebearError(f"Two of the models are called {max(names, key=names.count)}. Rename one's folder.")
        return [replace(each, manifest=replace(each.manifest, name=n)) for each, n in zip(bundles, names, strict=True)]

    @classmethod
    def write(cls, folder: Path, manifest: Manifest, files: dict[str, bytes]) -> "Bundle":
        """The folder appears whole or not at all."""
        claim_folder(folder)
        manifest = replace(manifest, sha256={name: _sha256(content) for name, content in files.items()})
        draft = folder.resolve().with_name(f".{folder.name}.{uuid.uuid4().hex}")
        try:
            for name, content in {**files, MANIFEST: manifest.to_json().encode()}.items():
                write_atomically(draft / name, content)
            draft.replace(folder.resolve())
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return cls.open(folder)

    @property
    def reference(self) -> str:
        """Returns what to pass as `--model` to get this bundle."""
        if self.folder.parent in (SHIPPED, DEMO):
            return self.folder.name
        return f"./{self.folder}" if str(self.folder) in shipped_folders() else str(self.folder)

    @cached_property
    def is_users_own(self) -> bool:
        """A shipped network was trained on another machine, wherever a copy of it is kept and however old that is."""
        return self.manifest.sha256.get(WEIGHTS) not in ever_shipped_weights()

    def mismatch(self, rate_hz: float, in_g: bool, is_unitless: bool = False) -> str | None:
        """Returns what this model needs that such a signal lacks."""
        least_rate_hz = math.ceil(self.manifest.rate_hz * min(1, self.features.band / PASSBAND))
        if rate_hz < least_rate_hz:
            return f"{self.manifest.name} needs a sample rate of {least_rate_hz:,} Hz or more"
        # A user's own model may well have been trained on files like these.
        if self.features.needs_g and not in_g and not (is_unitless and self.is_users_own):
            return f"{self.manifest.name} needs samples in g (give {'--unit' if is_unitless else '--sensitivity'})"
        return None

    def read(self, name: str) -> bytes:
        """Returns one of the bundle's files, checked against the manifest."""
        if not (self.folder / name).is_file():
            raise _damaged(self.folder, f"{name} is missing")
        content = (self.folder / name).read_bytes()
        if _sha256(content) != self.manifest.sha256.get(name):
            raise _damaged(self.folder, f"{name} does not match its checksum")
        return content

    def check_precision(self, precision: str) -> None:
        if precision not in self.manifest.graphs:
            raise EdgebearError(
                f"{self.manifest.name} has no {precision} graph. Use {' or '.join(self.manifest.graphs)}, or make one "
                f"with: edgebear export {shlex.quote(self.reference)} --precision {precision} --data RECORDINGS"
            )

    def graph(self, precision: str) -> bytes:
        self.check_precision(precision)
        return self.read(graph_file(precision))


def claim_folder(folder: Path) -> None:
    """Raises unless a bundle can be written there with nothing lost. Worth calling before a long training."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EdgebearError(f"{folder} already exists. Remove it, or choose another --out.")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder.resolve().parent).close()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _not_a_bundle(path: Path) -> EdgebearError:
    """Says what to give in place of the things that are most often taken for a bundle."""
    files = sorted(path.iterdir()) if path.is_dir() else [path] * path.is_file()
    if {CHECKS, LIKENESS} & {each.name for each in files if each != path}:
        return _damaged(path, f"{MANIFEST} is missing")
    if (path.parent / MANIFEST).exists() and path.is_file():
        return EdgebearError(f"{path} is one file of a bundle. Give the bundle's folder, {path.parent}.")
    if bundles := [str(each) for each in files if (each / MANIFEST).exists()]:
        return EdgebearError(f"{path} is not a bundle. Give one of those in it: {', '.join(bundles)}.")
    if exported := next(filter(None, (EXPORTED_FILE.fullmatch(each.name) for each in files)), None):
        return EdgebearError(
            f"{path} was exported for other programs, and has no rate, features or labels. Give the name or folder "
            f"of the model that it was exported from, with --precision {exported[1]}."
        )
    if network := next((each for each in files if each.suffix.lower() in (".onnx", ".pt2", ".pt", ".pth")), None):
        command = f"edgebear import {shlex.quote(str(network))} --rate HZ --out DIR"
        return EdgebearError(f"{path} is not a bundle. Make one with `{command}`, and give DIR.")
    if files and path.suffix.lower() in (".engine", ".plan", ".trt"):
        return EdgebearError(f"{path} is an engine. Make a bundle from its ONNX file with `edgebear import`.")
    return EdgebearError(
        f"Unknown model {str(path)!r}. Give a bundle's folder or one of {', '.join(shipped_models())}."
    )


def _damaged(folder: Path, cause: str) -> EdgebearError:
    return EdgebearError(f"The bundle {folder} is damaged ({cause}). Copy, install or train it again.")
