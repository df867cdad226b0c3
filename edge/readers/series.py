"""Puts a folder's snapshots in the order in which they were taken, and says when each was."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise
from pathlib import Path

from edgebear import readers
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import dates

USUAL_INTERVAL_S = 10.0
ASSUMED_INTERVAL = f"are taken to be {USUAL_INTERVAL_S:g} s apart. Give --interval if they are not."
AGREEMENT = 0.1  # of an interval, between the names and --interval


@dataclass(frozen=True)
class Series:
    paths: list[Path]
    offsets_s: list[float]
    started: datetime | None = None
    notices: tuple[str, ...] = ()


def in_time_order(paths: Sequence[Path], options: SignalOptions) -> Series:
    """Takes paths in name order. The clocks inside the files cannot be trusted, so only names and options count."""
    interval_s, found = options.interval_s or USUAL_INTERVAL_S, dates.readings([path.name for path in paths])
    if not found or len(paths) == 1:
        assumed = () if options.interval_s else (f"The snapshots {ASSUMED_INTERVAL}",)
        return Series(list(paths), [index * interval_s for index in range(len(paths))], None, assumed)
    found = {options.date_order: found[options.date_order]} if options.date_order in found else found
    notices = tuple(
        _left_out(path, options) for path, *times in zip(paths, *found.values(), strict=True) if not any(times)
    )
    first, *others = (
        _timed(sorted(((time, n) for n, time in enumerate(times) if time)), paths, options, notices)
        for times in found.values()
    )
    if any((each.paths, each.offsets_s) != (first.paths, first.offsets_s) for each in others):
        example = next(path for path, *times in zip(paths, *found.values(), strict=True) if len(set(times)) > 1)
        raise EdgebearError(
            f"The date in {example} can be read in more than one way, as can the others. "
            f"Give --date-order {' or '.join(found)}, for the order of day, month and year."
        )
    if any(each.started != first.started for each in others):
        return Series(first.paths, first.offsets_s, None, first.notices)
    return first


def _timed(
    dated: list[tuple[datetime, int]], paths: Sequence[Path], options: SignalOptions, notices: tuple[str, ...]
) -> Series:
    started, ordered = dated[0][0], [paths[index] for _, index in dated]
    named_s = [(time - started).total_seconds() for time, _ in dated]
    has_ties = any(earlier == later for earlier, later in pairwise(named_s))
    interval_s = options.interval_s or USUAL_INTERVAL_S
    if options.interval_s and not has_ties:
        even_s = [index * interval_s for index in range(len(dated))]
        if all(abs(one - other) <= AGREEMENT * interval_s for one, other in zip(named_s, even_s, strict=True)):
            return Series(ordered, even_s, started, notices)
        overruled = "--interval overrules the dates in the snapshots' names. Leave it out to use them."
        return Series(ordered, even_s, None, (*notices, overruled))
    if has_ties and not options.interval_s:
        notices += (f"Snapshots with the same date {ASSUMED_INTERVAL}",)
    offsets_s = accumulate(named_s, lambda last_s, own_s: own_s if own_s > last_s else last_s + interval_s)
    return Series(ordered, list(offsets_s), started, notices)


def _left_out(path: Path, options: SignalOptions) -> str:
    """A recording with no date has no place among the others, and may be the one that shows the damage."""
    try:
        readers.open_signals(path, options)
    except readers.DamagedFileError:
        return f"{path} is not a recording, and is left out."
    except EdgebearError:
        pass
    raise EdgebearError(f"{path} has no date in its name, unlike the other snapshots. Rename it, or move it away.")
