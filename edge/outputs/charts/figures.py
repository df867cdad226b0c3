"""The charts that the status page and the report have in common."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.dsp import demodulation
from edgebear.dsp.combs import FaultOrders, plan_demodulation
from edgebear.dsp.indicators import describe_band
from edgebear.dsp.spectrum import Spectrum
from edgebear.outputs.charts.drawing import Axis, Chart
from edgebear.verdict import Fault, Limits

SHOWN_HARMONICS, UNMARKED_HZ = 3, 500.0
FEWEST_SAMPLES = 64
SPECTRUM_RANGE_DB = 90


def rms_trend(across: Axis, by: str, xs: ArrayLike, rms_g: Sequence[float | None], limits: Limits | None) -> Chart:
    limits_g = {}
    if limits and limits.warning_rms_g and limits.danger_rms_g:
        # After loud running in, it is always a band that warns first.
        limits_g = {"warning": limits.warning_rms_g} if limits.warning_rms_g < limits.danger_rms_g else {}
        limits_g["danger"] = limits.danger_rms_g
    levels_g = np.array(rms_g, float)
    chart = Chart(f"RMS (g) over time ({by})", across, Axis.around(0, levels_g, [*limits_g.values()]))
    for status, limit_g in limits_g.items():
        chart.level(limit_g, f"mark {status}")
        chart.legend(status, f"mark {status}")
    return chart.curve(xs, levels_g)


def headroom_trend(across: Axis, by: str, xs: ArrayLike, headroom_db: Sequence[float | None]) -> Chart:
    excess_db = -np.array(headroom_db, float)
    chart = Chart(f"The level nearest its limit (dB) over time ({by})", across, Axis.around(0, excess_db))
    chart.level(0, "mark warning")
    chart.legend("warning", "mark warning")
    return chart.curve(xs, excess_db)


def spectrum(lines: Spectrum, in_g: bool) -> Chart:
    levels_db = 10 * np.log10(lines.power + np.float32(1e-30))
    levels_db = np.maximum(levels_db, max(levels_db.max() - SPECTRUM_RANGE_DB, np.quantile(levels_db, 0.02)))
    frequencies_hz = lines.step_hz * np.arange(len(levels_db))
    title = f"Spectrum ({'dB re 1 g' if in_g else 'dB'}) by frequency (Hz)"
    return Chart(title, Axis(0, frequencies_hz[-1]), Axis.around(levels_db)).curve(frequencies_hz, levels_db)


def envelope(samples: Floats, rate_hz: float, machine: MachineOptions, fault: Fault | None) -> Chart:
    """Of the band in which damage was located, or else of the one with the clearest tone."""
    samples = np.pad(samples, (0, max(demodulation.FEWEST_SAMPLES - len(samples), 0)), "mean")
    marks_hz, shown_hz, demodulate = {}, UNMARKED_HZ, demodulation.Demodulation.plan(len(samples), rate_hz, UNMARKED_HZ)
    if machine.bearings and machine.rpm:
        bearing = machine.bearings[0]
        marks_hz = {location: order * machine.rpm / 60 for location, order in bearing.fault_orders.items()}
        shown_hz = 1.1 * SHOWN_HARMONICS * max(marks_hz.values())
        demodulate = plan_demodulation(len(samples), rate_hz, machine.rpm / 60, [FaultOrders.mounted(bearing)])
    spectra = demodulate(samples[None])
    band = int(spectra.prominence[0].max(axis=1).argmax())
    if fault and fault.evidence:
        band = int(np.abs(np.subtract(spectra.bands_hz, fault.evidence[0].band_hz)).sum(axis=1).argmin())
    band_hz, percent = spectra.bands_hz[band], 100 * spectra.depths(0)[band, : round(shown_hz / spectra.step_hz) + 2]
    frequencies_hz = spectra.step_hz * np.arange(len(percent))
    title = f"Envelope spectrum of {describe_band(*band_hz)} (%) by frequency (Hz)"
    chart = Chart(title, Axis(0, frequencies_hz[-1]), Axis.around(0, percent))
    for location, mark_hz in marks_hz.items():
        chart.legend(f"{location.replace('_', ' ')} {mark_hz:.1f}", f"mark {location}")
        for harmonic in range(1, SHOWN_HARMONICS + 1):
            chart.upright(harmonic * mark_hz, f"mark {location}")
    return chart.curve(frequencies_hz, percent)
