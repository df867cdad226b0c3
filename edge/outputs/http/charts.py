"""The curves of the status page, worked out only when someone looks."""

from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.channel import Channel
from edgebear.health.envelope import Demodulator
from edgebear.spectrum import Spectrum

TREND_ROWS, POINTS = 1440, 600
SHOWN_HARMONICS, UNMARKED_HZ = 3.3, 500
FEWEST_SAMPLES = 64


def of(channel: Channel, history: list[dict[str, Any]]) -> dict[str, Any]:
    verdict, recent = channel.verdict, channel.recent
    trend = [(row["time"], row["levels"]["rms_g"], (row["limits"] or {}).get("headroom_db")) for row in history[::-1]]
    if verdict:
        trend.append((verdict.time, verdict.levels.rms_g, verdict.limits and verdict.limits.headroom_db))
    charts: dict[str, Any] = {"trend": trend, "spectrum": None, "envelope": None}
    if not channel.monitor or sum(map(len, recent)) < FEWEST_SAMPLES:
        return charts

    memory, machine = channel.monitor.judge.memory, channel.machine
    spectrum = Spectrum.of(recent[-1], memory.rate_hz)
    levels_db = 10 * np.log10(spectrum.power + np.float32(1e-20))
    charts["spectrum"] = _curve(levels_db, spectrum.step_hz) | {"unit": "dB re 1 g" if memory.in_g else "dB"}

    orders = machine.bearing.fault_orders if machine.bearing and machine.rpm else {}
    marks_hz = {location: order * (machine.rpm or 0) / 60 for location, order in orders.items()}
    highest_hz = SHOWN_HARMONICS * max(marks_hz.values()) if marks_hz else UNMARKED_HZ
    bands = Demodulator(np.concatenate(recent), memory.rate_hz).envelopes(2 * highest_hz)
    band_hz, lines = max(bands, key=lambda band: band[1].prominence.max())
    curve = _curve(100 * lines.amplitudes[: round(highest_hz / lines.step_hz)], lines.step_hz)
    return charts | {"envelope": curve | {"band_hz": band_hz, "marks_hz": marks_hz}}


def _curve(values: Floats, step_hz: float) -> dict[str, Any]:
    """Thinned by taking peaks, so that no tone is lost."""
    width = -(-len(values) // POINTS)
    peaks = np.maximum.reduceat(values, np.arange(0, len(values), width))
    return {
        "first_hz": (width - 1) / 2 * step_hz,
        "step_hz": width * step_hz,
        "values": peaks.astype(float).round(1).tolist(),
    }
