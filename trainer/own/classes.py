"""Labelled recordings as windows, split by recording or in time: no sample is on two sides."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.inference.manifest import Head
from edgebear.trainer.datasets.records import time_edges
from edgebear.trainer.examples import Examples, Split, shuffled
from edgebear.trainer.own import IN_TIME, cutting, labelling

log = logging.getLogger(__name__)

TRAINING, VALIDATION, TEST = PARTS = range(3)
SHARES = (0.6, 0.1, 0.3)
TRAINING_WINDOWS = (1500, 6000)  # the least and the most, however long the recordings are
TEST_WINDOWS, MOST_TEST_WINDOWS_EACH = 4000, 200
HELD_VALUES = 1 << 24  # the files beyond these are opened a second time


@dataclass(frozen=True, eq=False)
class Take:
    """This is one recording."""

    path: Path
    digest: str
    targets: dict[str, float]
    duration_s: float
    rate_hz: float
    channels: int
    in_g: bool
    may_be_in_g: bool
    """None of its channels is in counts or volts."""
    held: list[readers.Signal] | None

    @property
    def kind(self) -> tuple[float, ...]:
        return tuple(self.targets.values())


@dataclass(frozen=True)
class TrainingStretch:
    take: Take
    part: int
    first: int
    stop: int
    """The bounds are in samples at the model's rate."""


class Takes:
    def __init__(self, labelled: labelling.Labelled, heads: Sequence[Head], options: SignalOptions) -> None:
        self._options, self._heads, held_values = options, heads, 0
        by_digest: dict[str, Take] = {}
        notices: dict[str, None] = {}
        for path, labels in labelled.items():
            signals = readers.open_signals(path, options)
            held_values += sum(each.table.rows * len(each.table.columns) for each in signals)
            notices |= dict.fromkeys(notice for each in signals for notice in each.notices)
            take = Take(
                path,
                cutting.digest(path),
                labelling.targets(heads, labels, path),
                min(each.span_samples / each.rate_hz for each in signals),
                min(each.rate_hz for each in signals),
                sum(len(each.channels) for each in signals),
                all(each.in_g for each in signals),
                all(each.in_g or each.is_unitless for each in signals),
                signals if held_values < HELD_VALUES else None,
            )
            # A copy could land on the other side of the split.
            if (first := by_digest.setdefault(take.digest, take)).targets != take.targets:
                raise EdgebearError(f"{path} is a copy of {first.path}, with another label. Remove one.")
            if first is not take:
                notices[f"{path} is a copy of {first.path}, and is left out."] = None
        self.all, self.notices = list(by_digest.values()), list(notices)
        if len({tuple(take.targets) for take in self.all}) > 1:
            raise EdgebearError("Some recordings lack a label that others have. Fill each column in.")

    def longest_window_s(self, protocol: str | None) -> float:
        """Returns the window that most of each class's recordings have room for."""
        return min(
            median(take.duration_s for take in takes) / (len(PARTS) if protocol == IN_TIME or len(takes) == 1 else 1)
            for takes in self._by_kind(self.all)
        )

    def plan(
        self, rate_hz: int, length: int, protocol: str | None, seed: int, seen: Mapping[str, float]
    ) -> list[TrainingStretch]:
        """A class with several recordings gives up whole ones to the test, unless the protocol is `time`."""
        stretches: list[TrainingStretch] = []
        for takes in self._by_kind(self._long_enough(rate_hz, length)):
            # What the starting bundle has seen is the last to be tested.
            takes = sorted((takes[n] for n in shuffled(len(takes), seed)), key=lambda take: seen.get(take.digest, 0))
            tested = min(max(round(SHARES[TEST] * len(takes)), 1), sum(take.digest not in seen for take in takes))
            if protocol == IN_TIME or len(takes) == 1 or not tested:
                stretches += [each for take in takes for each in _in_time(take, rate_hz, length, seen)]
                continue
            validating = max(round(SHARES[VALIDATION] * len(takes)), 1) if len(takes) - tested > 2 else 0
            for index, take in enumerate(takes):
                total = _samples(take, rate_hz)
                part = TEST if index < tested else VALIDATION if index < tested + validating else TRAINING
                edge = min(int((1 - SHARES[VALIDATION]) * total), total - length)
                if part == TRAINING and not validating and edge >= length:
                    stretches += [
                        TrainingStretch(take, TRAINING, 0, edge),
                        TrainingStretch(take, VALIDATION, edge, total),
                    ]
                else:
                    stretches.append(TrainingStretch(take, part, 0, total))
        return stretches

    def unseen(self, rate_hz: int, length: int, seen: Mapping[str, float]) -> list[TrainingStretch]:
        """All that a bundle has not seen is for the test."""
        stretches = []
        for take in self._long_enough(rate_hz, length):
            total = _samples(take, rate_hz)
            edge = round(seen.get(take.digest, 0) * total)
            stretches += [TrainingStretch(take, TRAINING, 0, edge), TrainingStretch(take, TEST, edge, total)]
        return [each for each in stretches if each.stop - each.first >= length]

    def split(self, stretches: Sequence[TrainingStretch], rate_hz: int, length: int) -> Split:
        by_take: dict[Take, dict[int, list[int]]] = defaultdict(dict)
        for stretch, starts in _starts(stretches, length):
            by_take[stretch.take][stretch.part] = starts
        parts: list[list[Examples]] = [[] for _ in PARTS]
        for take in sorted(by_take, key=lambda take: take.digest):
            wanted = {start for starts in by_take[take].values() for start in starts}
            windows = defaultdict(list)
            for signal in take.held or readers.open_signals(take.path, self._options):
                for start, window in cutting.cut(signal, rate_hz, length, list(wanted)):
                    windows[start].append(window)
            for part, starts in by_take[take].items():
                pairs = [(start, window) for start in starts for window in windows[start]]
                parts[part].append(Examples.of(str(take.path), pairs, take.targets, length))
        none = Examples.of("", [], self.all[0].targets, length)
        return Split(*(Examples.join([none, *part]) for part in parts))

    def _long_enough(self, rate_hz: int, length: int) -> list[Take]:
        if short := [take for take in self.all if _samples(take, rate_hz) < length]:
            self.notices.append(
                f"{len(short)} recording(s) are under a window of {length / rate_hz:.2g} s and are left out, "
                f"such as {short[0].path}."
            )
        return [take for take in self.all if _samples(take, rate_hz) >= length]

    @staticmethod
    def _by_kind(takes: Sequence[Take]) -> list[list[Take]]:
        by_kind = defaultdict(list)
        for take in takes:
            by_kind[take.kind].append(take)
        return list(by_kind.values())


def seen_shares(stretches: Sequence[TrainingStretch], rate_hz: int) -> dict[str, float]:
    """Returns the share of each recording that has been seen, from its start."""
    fitted = sorted((each for each in stretches if each.part != TEST), key=lambda each: each.stop)
    return {each.take.digest: each.stop / _samples(each.take, rate_hz) for each in fitted}


def _samples(take: Take, rate_hz: int) -> int:
    return int(take.duration_s * rate_hz + 1e-6)


def _in_time(take: Take, rate_hz: int, length: int, seen: Mapping[str, float]) -> list[TrainingStretch]:
    total = _samples(take, rate_hz)
    if total < len(PARTS) * length:
        return [TrainingStretch(take, TRAINING, 0, total)]
    edges = list(time_edges(total, length, SHARES))
    edges[TEST] = max(edges[TEST], round(seen.get(take.digest, 0) * total))
    return [
        TrainingStretch(take, part, *edges[part : part + 2])
        for part in PARTS
        if edges[part + 1] - edges[part] >= length
    ]


def _starts(stretches: Sequence[TrainingStretch], length: int) -> Iterator[tuple[TrainingStretch, list[int]]]:
    """In training each class gets as many windows as the next, however much of it there is."""
    samples, test_channels = Counter[tuple[int, tuple[float, ...]]](), 0
    for each in stretches:
        samples[each.part, each.take.kind] += (each.stop - each.first) * each.take.channels
        test_channels += each.take.channels * (each.part == TEST)
    kinds = len({kind for _, kind in samples})
    separate = sum(count for (part, _), count in samples.items() if part == TRAINING) // length
    each_class = min(max(separate, TRAINING_WINDOWS[0]), TRAINING_WINDOWS[1]) / max(kinds, 1)
    for each in stretches:
        count = math.ceil(each_class * (each.stop - each.first) / samples[each.part, each.take.kind])
        if each.part == TRAINING:
            yield each, cutting.spread(each.first, each.stop, length, count)
        else:
            most = min(TEST_WINDOWS // test_channels, MOST_TEST_WINDOWS_EACH) if each.part == TEST else count // 4
            yield each, cutting.spread_apart(each.first, each.stop, length, max(most, 1))
