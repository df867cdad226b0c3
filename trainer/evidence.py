"""Finds the real windows that a bundle is calibrated and scored on. Nothing here imports torch."""

from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.export.bundling import ScoringData
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Training
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.designs import published_split
from edgebear.trainer.examples import Split
from edgebear.trainer.own import cutting
from edgebear.trainer.own.data import OwnData

UNLABELLED_WINDOWS = 2048


def evidence_from_split(split: Split, training: Training) -> ScoringData:
    description = f"{len(split.test):,} test windows of {training.data_set}, {training.protocol} protocol"
    return ScoringData(description, split.training.windows_g, split.test.windows_g, split.test.targets)


def find_evidence(bundle: Bundle, path: Path, options: SignalOptions) -> ScoringData:
    """The kind of data that the model was trained on, with its labels, or else any recording or folder of them."""
    manifest, data_set = bundle.manifest, bundle.manifest.training.data_set
    if path.is_dir() and data_set in DATA_SETS and DATA_SETS[data_set].is_published(path):
        return evidence_from_split(published_split(manifest, path), manifest.training)
    paths = list(readers.recordings_under(path)) or readers.recordings_in(path) if path.is_dir() else [path]
    if path.is_dir() and any(cutting.digest(each) in manifest.training.seen for each in paths):
        return evidence_from_split(OwnData(path, options).unseen(bundle), manifest.training)

    paths = paths[:: -(-len(paths) // UNLABELLED_WINDOWS)]
    rate_hz, length, windows = manifest.rate_hz, manifest.window_samples, []
    for signal in (signal for each in paths for signal in readers.open_signals(each, options)):
        if mismatch := bundle.mismatch(signal.rate_hz, signal.in_g):
            raise EdgebearError(f"{path} does not suit: {mismatch}. Name the models to export.")
        most = -(-UNLABELLED_WINDOWS // (len(paths) * len(signal.channels)))
        starts = cutting.spread_apart(0, cutting.span_samples(signal, rate_hz), length, most)
        windows += [window for _, window in cutting.cut(signal, rate_hz, length, starts)]
    windows_g = np.array(windows)
    if len(windows_g) < 2:
        raise EdgebearError(
            f"{path} is too short to calibrate and score {manifest.name}, whose windows last "
            f"{length / manifest.rate_hz:.2f} s. Give longer recordings, of every condition."
        )
    test_g = np.ascontiguousarray(windows_g[1::2])
    return ScoringData(f"{len(test_g):,} unlabelled windows, against FP32's answers", windows_g[::2], test_g, None)
