"""Finds the real windows that a bundle is calibrated and scored on. Nothing here imports torch."""

from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.dsp.features import Features
from edgebear.errors import EdgebearError
from edgebear.export.bundling import ScoringData
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import Training
from edgebear.inference.novelty import Likeness, signatures, spread_db
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.designs import published_split
from edgebear.trainer.examples import Examples, Split
from edgebear.trainer.own import cutting, labelling
from edgebear.trainer.own.data import OwnData

UNLABELLED_WINDOWS = 2048


def evidence_from_split(split: Split, training: Training) -> ScoringData:
    description = f"{len(split.test):,} test windows of {training.data_set}, {training.protocol} protocol"
    return ScoringData(description, split.training.windows_g, split.test.windows_g, split.test.targets)


def evidence_from(calibration: Examples, test: Examples) -> ScoringData:
    kind = "windows of your recordings" if test.targets else "unlabelled windows, against FP32's answers"
    return ScoringData(f"{len(test):,} {kind}", calibration.windows_g, test.windows_g, test.targets)


def find_evidence(bundle: Bundle, path: Path, options: SignalOptions) -> ScoringData:
    """Finds the data that the model was trained on, with its labels, or else takes any recording or folder of them."""
    manifest, data_set = bundle.manifest, bundle.manifest.training.data_set
    if path.is_dir() and data_set in DATA_SETS and DATA_SETS[data_set].is_published(path):
        return evidence_from_split(published_split(manifest, path), manifest.training)
    if path.is_dir() and any(cutting.digest(each) in manifest.training.seen for each in labelling.recordings(path)):
        return evidence_from_split(OwnData(path, options).unseen(bundle), manifest.training)
    return evidence_from(*halves(bundle, path, options))


def halves(bundle: Bundle, path: Path, options: SignalOptions) -> tuple[Examples, Examples]:
    """Returns windows from the start of each recording and from its end, with labels for a model that has no design."""
    manifest, own = bundle.manifest, OwnData(path, options).at_rate_of(bundle)
    has_score = any(head.is_anomaly_score for head in manifest.heads)
    if not manifest.has_weights and (has_score or labelling.can_score(path, manifest.heads)):
        examples = own.unseen(bundle).test
    else:
        examples = _unlabelled(bundle, path, own.options)
    if len(examples) < 2:
        raise EdgebearError(
            f"{path} is too short to calibrate and score {manifest.name}, whose windows last "
            f"{manifest.window_samples / manifest.rate_hz:.2f} s. Give longer recordings, of every condition."
        )
    is_first = np.zeros(len(examples), bool)
    for number, name in enumerate(np.unique(examples.recordings)):
        rows = np.flatnonzero(examples.recordings == name)
        # Recordings that have only one window take turns.
        is_first[rows[np.argsort(examples.starts[rows], kind="stable")][: (len(rows) + number % 2) // 2]] = True
    return examples[is_first], examples[~is_first]


def likeness_of(known: Examples, others: Examples, features: Features) -> Likeness:
    """The user's next recording will differ from these as much as those of one class do from one another."""
    known_db, others_db = (signatures(part.windows_g, features) for part in (known, others))
    classes = np.column_stack([np.zeros(len(known)), *known.targets.values()])
    kinds = np.unique(classes, axis=0, return_inverse=True)[1].ravel()
    return Likeness.fit(known_db, others_db, spread_db(known_db, known.recordings, kinds))


def _unlabelled(bundle: Bundle, path: Path, options: SignalOptions) -> Examples:
    paths = labelling.recordings(path)
    paths = paths[:: -(-len(paths) // UNLABELLED_WINDOWS)]
    rate_hz, length, parts = bundle.manifest.rate_hz, bundle.manifest.window_samples, []
    for each in paths:
        for signal in readers.open_signals(each, options):
            if mismatch := bundle.mismatch(signal.rate_hz, signal.in_g, signal.is_unitless):
                raise EdgebearError(f"{path} does not suit: {mismatch}. Give other recordings, or name other models.")
            most = -(-UNLABELLED_WINDOWS // (len(paths) * len(signal.channels)))
            starts = cutting.spread_apart(0, cutting.span_samples(signal, rate_hz), length, most)
            parts.append(Examples.of(str(each), list(cutting.cut(signal, rate_hz, length, starts)), {}, length))
    return Examples.join(parts)
