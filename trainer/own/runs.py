"""Runs to failure, each a folder of snapshots, as windows that are labelled by the run's own level."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers.series import in_time_order
from edgebear.trainer.datasets import wear
from edgebear.trainer.examples import Examples, Split, shuffled
from edgebear.trainer.own import IN_TIME, cutting

FEWEST_SNAPSHOTS, WINDOWS_PER_RUN = 20, 1000
TEST_SHARE = 0.25
# In time, a run is cut into blocks, as its end alone would hold every failed snapshot. These take turns.
BLOCKS, TURNS = 40, "ttxtvtxttx"  # for training, validation and test
SEEN_IN_TIME = 1 - TURNS.count("x") / len(TURNS)


@dataclass(frozen=True)
class RunToFailure:
    paths: list[Path]
    options: SignalOptions

    @property
    def folder(self) -> Path:
        return self.paths[0].parent

    @cached_property
    def digest(self) -> str:
        return cutting.digest(self.paths[0])

    @cached_property
    def first(self) -> list[readers.Signal]:
        return readers.open_signals(self.paths[0], self.options)

    def examples(self, rate_hz: int, length: int, notices: dict[str, None]) -> Examples:
        """Each channel is labelled by itself, as `run` shows each to the model by itself. `starts` count snapshots."""
        kept = set(np.linspace(0, len(self.paths) - 1, WINDOWS_PER_RUN, dtype=int).tolist())
        levels_g: dict[str, dict[int, float]] = defaultdict(dict)
        windows: dict[str, list[tuple[int, Floats]]] = defaultdict(list)
        for index, path in enumerate(self.paths):
            for signal in readers.open_signals(path, self.options):
                notices |= dict.fromkeys(signal.notices)
                if not (signal.in_g or signal.is_unitless):
                    raise EdgebearError(f"{path} has no scale, and wear is read from the level. Give --sensitivity.")
                recording = signal.whole()
                most = max(WINDOWS_PER_RUN // len(self.paths), 1) * (index in kept)
                starts = cutting.spread_apart(0, cutting.span_samples(signal, rate_hz), length, most)
                for number, (name, samples) in enumerate(zip(signal.channels, recording.samples, strict=True)):
                    if (level_g := float(samples.std())) > 0:  # which NaN is not
                        levels_g[name][index] = level_g
                        cuts = cutting.cut(signal.only(number), rate_hz, length, starts) if starts else ()
                        windows[name] += [(index, window) for _, window in cuts]
        if not (lives := [self._label(levels_g[name], pairs, length) for name, pairs in windows.items() if pairs]):
            raise EdgebearError(f"{self.folder} has no usable snapshot of {length / rate_hz:.2g} s. Give longer ones.")
        return Examples.join(lives)

    def _label(self, levels_g: dict[int, float], windows: list[tuple[int, Floats]], length: int) -> Examples:
        rms_g = np.interp(range(len(self.paths)), list(levels_g), list(levels_g.values()))
        if not wear.has_worn(rms_g):
            raise EdgebearError(
                f"{self.folder} ends under {wear.ONSET_RATIO:g} times its early level, so it is not a run to failure. "
                "Leave it out, or give the --channel that shows the wear."
            )
        examples = Examples.of(str(self.folder), windows, {}, length)
        return replace(examples, targets=wear.targets(examples.starts, wear.relative_milestones(rms_g)))


def find(folder: Path, options: SignalOptions) -> list[RunToFailure]:
    """Finds each folder of snapshots under this one, or this one itself."""
    by_folder = defaultdict(list)
    for path in readers.recordings_under(folder):
        by_folder[path.parent].append(path)
    if len(by_folder) > 1 and len(by_folder.get(folder, ())) < FEWEST_SNAPSHOTS:
        by_folder.pop(folder, None)
    if short := [each for each, paths in by_folder.items() if len(paths) < FEWEST_SNAPSHOTS] or [folder] * (
        not by_folder
    ):
        raise EdgebearError(
            f"{short[0]} holds under {FEWEST_SNAPSHOTS} snapshots. Give a folder for each bearing, from new to failed."
        )
    runs = [RunToFailure(in_time_order(paths, options).paths, options) for paths in by_folder.values()]
    return list({run.digest: run for run in runs}.values())  # a copy could land on the other side of the split


def plan(runs: Sequence[RunToFailure], protocol: str | None, seed: int, seen: Mapping[str, float]) -> dict[str, float]:
    """Returns the share of each run that training sees.

    Of several, whole ones are held out unless the protocol is `time`.
    """
    fresh = [runs[index].digest for index in shuffled(len(runs), seed) if runs[index].digest not in seen]
    if protocol == IN_TIME or len(runs) == 1 or not fresh:
        return {run.digest: max(SEEN_IN_TIME, seen.get(run.digest, 0)) for run in runs}
    tested = fresh[: max(round(TEST_SHARE * len(runs)), 1)]
    return {run.digest: 1.0 for run in runs if run.digest not in tested}


def split(
    runs: Sequence[RunToFailure], seen: Mapping[str, float], rate_hz: int, length: int
) -> tuple[Split, list[str]]:
    """The notices about the files are returned too."""
    splits, notices = [], dict[str, None]()
    for run in sorted(runs, key=lambda run: run.digest):
        examples, share = run.examples(rate_hz, length, notices), seen.get(run.digest, 0)
        turns = "x" if not share else TURNS.replace("x", "t") if share == 1 else TURNS
        parts = np.array([*turns])[examples.starts * min(BLOCKS, len(run.paths)) // len(run.paths) % len(turns)]
        splits.append(Split(*(examples[parts == part] for part in "tvx")))
    return Split.join(splits), list(notices)
