"""Goes from a folder of the user's to a job for training, or to the windows that a bundle has not seen."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.dsp.features import Features
from edgebear.errors import EdgebearError
from edgebear.inference.bundle import Bundle
from edgebear.inference.manifest import IMPORTED, Head, build_features, describe_features
from edgebear.readers import labels
from edgebear.trainer import own
from edgebear.trainer.datasets import DATA_SETS, wear
from edgebear.trainer.designs import DESIGNS, Design
from edgebear.trainer.examples import Split
from edgebear.trainer.jobs import Job
from edgebear.trainer.own import classes, labelling, runs

log = logging.getLogger(__name__)

HIGHEST_RATE_HZ = 25_600  # above this a window would hold too few turns
MANY_RECORDINGS = 20


def is_own(folder: Path | None, design: Design, protocol: str | None) -> bool:
    """Says whether the folder holds the user's own recordings, and not the public set that the design was made for."""
    if design.data_set in (own.CLASSES, own.RUNS):
        return True
    if not folder or not folder.is_dir() or protocol not in (None, *own.PROTOCOLS) or folder == Path("sim"):
        return False
    if design.is_wear:
        return not DATA_SETS[design.data_set].is_published(folder) and any(readers.recordings_under(folder))
    return bool(labels.find(folder)) or (
        not DATA_SETS[design.data_set].is_published(folder) and labelling.has_labels(folder)
    )


def protocol_of(split: Split) -> str:
    return own.IN_TIME if set(split.test.recordings) <= set(split.training.recordings) else own.BY_RECORDING


@dataclass(frozen=True)
class OwnData:
    folder: Path
    options: SignalOptions
    columns: Sequence[str] = ()
    healthy: Sequence[str] = ()

    @classmethod
    def at(cls, folder: Path | None, options: SignalOptions, healthy: Sequence[str] = ()) -> "OwnData":
        if not folder or not folder.exists():
            raise EdgebearError("This model is for your own recordings. Name their folder with --data.")
        return cls(folder, options, healthy=healthy)

    def job(self, design: Design, protocol: str | None, seed: int, start: Bundle | None) -> Job:
        _require_protocol(protocol)
        if not design.is_wear:
            labelled = labelling.read(self.folder)
            heads = labelling.heads(labelled, self.columns, self.healthy)
            return _class_job(classes.Takes(labelled, heads, self.options), design, heads, protocol, seed, start)
        seen_before, found = start.manifest.training.seen if start else {}, runs.find(self.folder, self.options)
        signals = [(run.paths[0], signal) for run in found for signal in run.first]
        window_s = min(len(signal.unbroken_rows) / signal.rate_hz for _, signal in signals)
        rate_hz, extract = _fit(design, {path: signal.rate_hz for path, signal in signals}, window_s, start)
        seen = runs.plan(found, protocol, seed, seen_before)
        split, notices = runs.split(found, seen, rate_hz, extract.window_samples)
        _require_enough(split, [], extract.window_samples / rate_hz)
        _tell(notices)
        design = replace(design, data_set=own.RUNS, protocol=protocol_of(split), features=extract)
        return Job(design, rate_hz, wear.HEADS, split, seed, {**seen_before, **seen}, start)

    def healthy_job(self, head: Head, protocol: str | None, seed: int) -> Job:
        """Returns the job of an anomaly model, which is shown the healthy recordings alone."""
        _require_protocol(protocol)
        labelled = labelling.for_heads(self.folder, [head], self.healthy)
        labelling.require_known(self.healthy, {label for each in labelled.values() for label in each.values()})
        healthy = {path: each for path, each in labelled.items() if each[head.name] == "0"}
        log.info("%d of the %d recording(s) are taken to be healthy, and are learned.", len(healthy), len(labelled))
        takes = classes.Takes(healthy, [head], self.options)
        # A few recordings are likely to be of different speeds and loads, each of which must be learned.
        protocol = protocol or (own.BY_RECORDING if len(healthy) >= MANY_RECORDINGS else own.IN_TIME)
        return _class_job(takes, DESIGNS["mtl-cnn-lite"], [head], protocol, seed, None)

    def at_rate_of(self, bundle: Bundle) -> "OwnData":
        """Files that state no sample rate are taken to have an imported model's."""
        if self.options.rate_hz is None and bundle.manifest.architecture.kind == IMPORTED:
            try:
                readers.open_signals(labelling.recordings(self.folder)[0], self.options)
            except EdgebearError:  # any other trouble with the file comes up again
                return replace(self, options=replace(self.options, rate_hz=bundle.manifest.rate_hz))
        return self

    def unseen(self, bundle: Bundle, is_quiet: bool = False) -> Split:
        """Returns a split whose test is all that the bundle was not trained on."""
        manifest = bundle.manifest
        rate_hz, length, seen = manifest.rate_hz, manifest.window_samples, manifest.training.seen
        if manifest.has_weights and Design.of(manifest).is_wear:
            found = runs.find(self.folder, self.options)
            _require_rates(bundle, {run.paths[0]: signal.rate_hz for run in found for signal in run.first})
            split, notices = runs.split(found, seen, rate_hz, length)
        else:
            healthy = self.healthy or manifest.training.recipe.get("healthy", ())
            takes = classes.Takes(
                labelling.for_heads(self.folder, manifest.heads, healthy), manifest.heads, self.options
            )
            _require_rates(bundle, {take.path: take.rate_hz for take in takes.all})
            in_g, is_unitless = all(take.in_g for take in takes.all), all(take.may_be_in_g for take in takes.all)
            if mismatch := bundle.mismatch(rate_hz, in_g, is_unitless):
                raise EdgebearError(f"{self.folder} does not suit: {mismatch}.")
            split, notices = takes.split(takes.unseen(rate_hz, length, seen), rate_hz, length), takes.notices
        if not len(split.test):
            raise EdgebearError(f"{self.folder} has no window that {manifest.name} was not trained on. Add recordings.")
        _tell([] if is_quiet else notices)
        return split


def _require_protocol(protocol: str | None) -> None:
    if protocol not in (None, *own.PROTOCOLS):
        raise EdgebearError(f"Your own recordings have no protocol {protocol!r}. Use {' or '.join(own.PROTOCOLS)}.")


def _class_job(
    takes: classes.Takes, design: Design, heads: list[Head], protocol: str | None, seed: int, start: Bundle | None
) -> Job:
    seen_before, rates_hz = (
        start.manifest.training.seen if start else {},
        {take.path: take.rate_hz for take in takes.all},
    )
    rate_hz, extract = _fit(design, rates_hz, takes.longest_window_s(protocol), start)
    stretches = takes.plan(rate_hz, extract.window_samples, protocol, seed, seen_before)
    split = takes.split(stretches, rate_hz, extract.window_samples)
    _require_enough(split, heads, extract.window_samples / rate_hz)
    _tell(takes.notices)
    design = replace(design, data_set=own.CLASSES, protocol=protocol_of(split), features=extract)
    return Job(design, rate_hz, heads, split, seed, {**seen_before, **classes.seen_shares(stretches, rate_hz)}, start)


def _fit(design: Design, rates_hz: dict[Path, float], longest_s: float, start: Bundle | None) -> tuple[int, Features]:
    """The slowest recording sets the rate, so that no class is known by a band that the others lack."""
    if start:
        _require_rates(start, rates_hz)
        return start.manifest.rate_hz, start.features
    rate_hz = int(min(*rates_hz.values(), HIGHEST_RATE_HZ))
    # A faster sensor gets more samples, to the nearest power of two, so that a window keeps its turns.
    wanted = design.features.window_samples * max(rate_hz / design.rate_hz, 1) * 2**0.5
    try:
        return rate_hz, build_features(describe_features(design.features)).within(
            int(min(wanted, longest_s * rate_hz + 1e-6))
        )
    except ValueError as error:
        raise EdgebearError(
            f"There is too little data: some recordings have room for windows of only {longest_s * rate_hz:,.0f} "
            "samples, and a model needs 1,024. Record for longer, or more often."
        ) from error


def _require_rates(bundle: Bundle, rates_hz: dict[Path, float]) -> None:
    slowest = min(rates_hz, key=rates_hz.__getitem__)
    if mismatch := bundle.mismatch(rates_hz[slowest], in_g=True):
        raise EdgebearError(f"{slowest} is sampled at {rates_hz[slowest]:g} Hz, but {mismatch}. Train a new model.")


def _require_enough(split: Split, heads: Sequence[Head], window_s: float) -> None:
    lacking = [
        f"{head.name} {label}"
        for head in heads
        for index, label in enumerate(head.labels or ())
        if index not in split.training.targets[head.name]
    ]
    lacking += [name for name, part in vars(split).items() if len(part) < 2]
    if lacking:
        raise EdgebearError(
            f"There is too little data: no clean window of {window_s:.2g} s is left for {lacking[0]}. Record more."
        )


def _tell(notices: Sequence[str]) -> None:
    for notice in notices:
        log.warning("%s", notice)
