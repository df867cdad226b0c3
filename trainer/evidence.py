"""Finds the real windows that a bundle is calibrated and scored on. Nothing here imports torch."""

from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.bundle import Bundle
from edgebear.errors import EdgebearError
from edgebear.export.bundling import Evidence
from edgebear.manifest import Manifest, Training
from edgebear.recording import SignalOptions
from edgebear.resampling import resample
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.designs import Design
from edgebear.trainer.examples import Split

UNLABELLED_WINDOWS = 2048


def own_split(manifest: Manifest, folder: Path | None) -> Split:
    """The split that a bundle was trained on, so that its test windows are ones that it has not seen."""
    return Design.of(manifest).split(folder, manifest.training.seed)


def evidence_from_split(split: Split, training: Training) -> Evidence:
    description = f"{len(split.test):,} test windows of {training.data_set}, {training.protocol} protocol"
    return Evidence(description, split.training.windows_g, split.test.windows_g, split.test.targets)


def find_evidence(bundle: Bundle, path: Path, options: SignalOptions) -> Evidence:
    """The model's own data set, with its labels, or else any recording or folder of recordings."""
    manifest = bundle.manifest
    if path.is_dir() and DATA_SETS[manifest.training.data_set].is_in(path):
        return evidence_from_split(own_split(manifest, path), manifest.training)

    paths = readers.recordings_in(path) if path.is_dir() else [path]
    paths = paths[:: -(-len(paths) // UNLABELLED_WINDOWS)]
    length, windows = manifest.window_samples, []
    for recording in (readers.read(each, options) for each in paths):
        if mismatch := bundle.mismatch(recording.rate_hz, recording.in_g):
            raise EdgebearError(f"{path} does not suit: {mismatch}. Name the models to export.")
        for channel in recording.samples:
            samples_g = resample(channel, recording.rate_hz, manifest.rate_hz)
            room = len(samples_g) - length
            count = min(room // (length // 8) + 1, -(-UNLABELLED_WINDOWS // len(paths)))
            windows += [samples_g[at : at + length].copy() for at in np.linspace(0, room, max(count, 0), dtype=int)]
    windows_g = np.array([window for window in windows if np.isfinite(window).all()])
    if len(windows_g) < 2:
        raise EdgebearError(
            f"{path} is too short to calibrate and score {manifest.name}, whose windows last "
            f"{length / manifest.rate_hz:.2f} s. Give longer recordings, of every condition."
        )
    test_g = np.ascontiguousarray(windows_g[1::2])
    return Evidence(f"{len(test_g):,} unlabelled windows, against FP32's answers", windows_g[::2], test_g, None)
