"""Gives the diagnosis a stretch of signal as it would have been at one steady speed, and says which speed that is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.dsp.order_tracking import Doubles, at_steady_speed, find_ramp
from edgebear.dsp.shaft_lines import find_shaft_lines, octaves_of
from edgebear.dsp.spectrum import Spectrum
from edgebear.health.speed import InstrumentSpeed, Motion, follow_speed
from edgebear.recording import Excerpt

STEADY_SPREAD = 0.008  # from the lowest speed to the highest, as a share: slip blurs a bearing's tones by more
STRAIGHT_SPREAD = 0.025  # of the speeds about an even ramp
LARGEST_STEP = 0.15  # from one second to the next: more is another comb, and no change of speed
PROFILE_POINTS = 8  # for each second, between the speeds that were estimated
FEWEST_PIECES_WITHOUT_LINES = 3  # from this many, no line in any of them means that a search would find none


@dataclass(frozen=True)
class Steadied:
    pieces: Sequence[Floats]
    motion: Motion
    speed_moved: bool = False
    """The seconds showed different speeds, and no tachometer gave the way between them."""


def steady(stretch: Excerpt, motions: Sequence[Motion], machine: MachineOptions) -> Steadied:
    """`motions` are those of the stretch's seconds, or of its one snapshot."""
    rate_hz, instruments = stretch.rate_hz, [each.instrument for each in motions if each.instrument]
    is_instrumented = len(instruments) == len(motions)
    if is_instrumented and instruments[0].source == "tacho":
        profile_hz = np.concatenate([each.profile_hz for each in instruments])
        if profile_hz.min() > 0 and _spread(profile_hz) > STEADY_SPREAD:
            stretch = replace(stretch, pieces=(at_steady_speed(stretch.samples, rate_hz, profile_hz),))
        given = InstrumentSpeed("tacho", profile_hz)
        is_doubted = 2 * sum(bool(each.contradiction) for each in motions) >= len(motions)
        if is_doubted:
            return Steadied(stretch.pieces, _measured(stretch.samples, rate_hz, machine, given))
        return Steadied(stretch.pieces, follow_speed(None, machine, given, None))

    shown = [(index, each) for index, each in enumerate(motions) if each.shown_hz]
    shown_hz = np.array([each.shown_hz for _, each in shown], float)
    if 2 * len(shown) > len(motions) and _spread(shown_hz) <= STEADY_SPREAD and (len(shown) > 1 or machine.rpm):
        return Steadied(stretch.pieces, shown[shown_hz.argsort()[len(shown) // 2]][1])
    samples, profile = stretch.samples, None
    if shown or (len(motions) < FEWEST_PIECES_WITHOUT_LINES and not machine.rpm):
        profile = _profile(samples, rate_hz, [index for index, _ in shown], shown_hz, len(motions), machine)
    if profile is not None:
        samples = at_steady_speed(samples, rate_hz, profile)
    sent_hz = np.array([each.mean_hz for each in instruments])
    sent = InstrumentSpeed(instruments[0].source, sent_hz) if is_instrumented else None
    speed_moved = bool(shown) and _spread(shown_hz) > STRAIGHT_SPREAD
    return Steadied([samples], _measured(samples, rate_hz, machine, sent), speed_moved)


def _measured(samples: Floats, rate_hz: float, machine: MachineOptions, given: InstrumentSpeed | None) -> Motion:
    """A whole stretch shows weaker lines and slower shafts than one second does."""
    found = find_shaft_lines(Spectrum.of(samples[None], rate_hz), octaves_of(*machine.searched_hz))
    return follow_speed(found[0] if found else None, machine, given, None)


def _profile(
    samples: Floats, rate_hz: float, seconds: Sequence[int], shown_hz: Doubles, count: int, machine: MachineOptions
) -> Doubles | None:
    """Returns an even ramp or, where that does not fit the speeds that the seconds showed, those speeds themselves."""
    likely_hz = float(np.median(shown_hz) if seconds else np.sqrt(np.prod(machine.searched_hz)))
    if len(seconds) < max(count / 2, 3) or np.abs(np.diff(np.log(shown_hz)) / np.diff(seconds)).max() > LARGEST_STEP:
        return find_ramp(samples, rate_hz, likely_hz)
    line = np.polyfit(seconds, shown_hz, 1)
    if _spread(shown_hz / np.polyval(line, seconds)) > STRAIGHT_SPREAD:
        return np.interp((np.arange(PROFILE_POINTS * count) + 0.5) / PROFILE_POINTS - 0.5, seconds, shown_hz)
    per_s = float(line[0] / np.polyval(line, (count - 1) / 2))
    return find_ramp(samples, rate_hz, likely_hz, per_s) if abs(per_s) * count > STEADY_SPREAD else None


def _spread(speeds: Doubles) -> float:
    return float(np.ptp(speeds) / speeds.mean())
