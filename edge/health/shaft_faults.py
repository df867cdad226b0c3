"""Names unbalance, misalignment, looseness or poor lubrication, but only where the levels tell it from the others."""

import math

import numpy as np

from edgebear.dsp.indicators import Decibels, Layout
from edgebear.dsp.levels import VELOCITY_BAND_HZ
from edgebear.dsp.orders import ORDERS
from edgebear.dsp.shaft_lines import ShaftLines
from edgebear.verdict import Evidence, Finding, Tone

# These are shares of the velocity, or of what has been added to it.
DOMINANT_SHARE, LINES_SHARE, TWICE_SHARE = 0.8, 0.5, 0.5
# These are shares of the highest line. With half orders, a lower row of harmonics is enough for looseness.
HALVES_SHARE, HARMONICS_SHARE, HARMONICS_ALONE_SHARE = 0.1, 0.08, 0.25
TWICE_MAINS_HZ, MAINS_REACH_HZ = (100, 120), 2.0
SHOWN_PROMINENCE = 8.0
LUBRICATION_HZ, QUIET_BELOW_HZ, UNCHANGED_DB = 3000, 1600, 3.0

MEANINGS = {
    "unbalance": "the shaft's own line, 1x, dominates, which points to unbalance",
    "misalignment": "the line at twice the shaft's speed, 2x, dominates, which points to misalignment",
    "looseness": "the shaft has a long row of harmonics, which points to looseness",
    "lubrication": "only the highest frequencies have risen, with no rhythm, which points to poor lubrication",
}


def name_by_orders(
    layout: Layout, levels_db: Decibels, baseline_db: Decibels | None, lines: ShaftLines, speed_hz: float
) -> Finding | None:
    """Judges what has been added since the baseline or, without one, the levels themselves."""
    power = np.nan_to_num(10 ** (levels_db / 10))
    added = np.sqrt(np.maximum(power - (0 if baseline_db is None else np.nan_to_num(10 ** (baseline_db / 10))), 0))
    once, twice, thrice, higher, halves = added[layout.orders].tolist()
    together = math.hypot(once, twice, thrice, 2 * higher, 2 * halves)
    velocity, highest = max(added[Layout.VELOCITY], added[Layout.SLOW_VELOCITY], together), max(once, twice, thrice)
    if not together or together < LINES_SHARE * velocity:
        return None
    has_halves = halves >= HALVES_SHARE * highest and higher >= HARMONICS_SHARE * highest
    if has_halves or min(twice, thrice, higher) >= HARMONICS_ALONE_SHARE * highest:
        return _finding("looseness", 1, lines, speed_hz)
    if once >= DOMINANT_SHARE * velocity:
        return _finding("unbalance", 1, lines, speed_hz)
    # A motor with two poles hums at almost twice its speed.
    may_be_hum = min(abs(2 * speed_hz - each) for each in TWICE_MAINS_HZ) < MAINS_REACH_HZ
    if (
        twice >= TWICE_SHARE * velocity
        and math.hypot(once, twice, thrice) >= DOMINANT_SHARE * velocity
        and not may_be_hum
    ):
        return _finding("misalignment", 2, lines, speed_hz)
    return None


def name_lubrication(layout: Layout, levels_db: Decibels, baseline_db: Decibels) -> Finding | None:
    """The caller has seen that nothing strikes regularly. Wear would raise the lower resonances too."""
    risen_db, lows_hz = (levels_db - baseline_db)[layout.broadband], np.array(layout.edges_hz[:-1])
    over = np.flatnonzero(risen_db >= layout.limits_db[layout.broadband])
    worst = int(risen_db.argmax())
    if not len(over) or lows_hz[over[0]] < LUBRICATION_HZ or risen_db[lows_hz <= QUIET_BELOW_HZ].max() > UNCHANGED_DB:
        return None
    band_hz = round(layout.edges_hz[worst]), round(layout.edges_hz[worst + 1])
    return Finding("lubrication", evidence=[Evidence(band_hz, None, [], [])])


def _finding(kind: str, order: int, lines: ShaftLines, speed_hz: float) -> Finding:
    tones = {}
    for each in sorted(ORDERS):
        place = round(each * speed_hz / lines.step_hz)
        prominence = float(lines.prominence[max(place - 1, 0) : place + 2].max(initial=1))
        if each == order or prominence >= SHOWN_PROMINENCE:
            tones[each] = Tone(round(each * speed_hz, 2), each, round(10 * math.log10(prominence), 1))
    return Finding(kind, evidence=[Evidence(VELOCITY_BAND_HZ, tones.pop(order), list(tones.values()), [])])
