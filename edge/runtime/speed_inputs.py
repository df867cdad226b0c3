"""Gets a sensor's speed from outside its vibration: a tachometer, a channel in rpm, or another program."""

import math

import numpy as np

from edgebear.arrays import Floats
from edgebear.config.machine import FASTEST_RPM, MachineOptions
from edgebear.dsp import tachometer
from edgebear.health.speed import InstrumentSpeed
from edgebear.runtime.framing import Frame, FrameKind

PROFILE_POINTS = 32  # in a second
STALE_S = 10.0
KEPT_PULSES = 3  # of the last second, so that a slow shaft has enough
NO_PULSES = "The tachometer gives no regular pulses, so the speed is estimated from the signal meanwhile."
NO_RPM = "The --rpm-channel does not hold a speed in rpm, so the speed is estimated from the signal meanwhile."
STALE = f"No speed has been sent for {STALE_S:g} s, so it is estimated from the signal meanwhile."


class SpeedInputs:
    def __init__(self, sent: tuple[float, float] | None) -> None:
        self._pulses_s, self._signal_s = np.empty(0), 0.0
        self._sent = sent
        """This holds the last speed that was sent, and until when it is known."""

    def send(self, rpm: float, known_s: float) -> None:
        self._sent = rpm, self._signal_s + known_s

    def read(
        self, frame: Frame, auxiliary: Floats, rate_hz: float, machine: MachineOptions
    ) -> tuple[InstrumentSpeed | None, str | None]:
        """Returns the frame's speed, or else a notice if an input that should give it does not."""
        start_s, duration_s = self._signal_s, frame.samples.shape[1] / rate_hz
        self._signal_s += frame.covers_s
        if frame.flaw or frame.kind is FrameKind.SNAPSHOT:
            self._pulses_s = np.empty(0)
        if frame.flaw or not duration_s:
            return None, None
        points = PROFILE_POINTS * math.ceil(duration_s)
        if machine.tacho:
            at_s = (np.arange(points) + 0.5) * duration_s / points
            times_s = np.append(self._pulses_s, tachometer.pulse_times_s(auxiliary[0], rate_hz))
            self._pulses_s = times_s[-KEPT_PULSES:] - duration_s
            profile_hz = tachometer.speeds_hz(times_s, machine.pulses, at_s)
            if profile_hz is None or profile_hz.max() > FASTEST_RPM / 60:
                return None, NO_PULSES
            return InstrumentSpeed("tacho", profile_hz), None
        if machine.rpm_channel:
            rpm = auxiliary[0]
            profile_hz = np.abs([float(part.mean()) for part in np.array_split(rpm / 60, min(points, len(rpm)))])
            return (
                (InstrumentSpeed("tacho", profile_hz), None) if profile_hz.max() <= FASTEST_RPM / 60 else (None, NO_RPM)
            )
        if not self._sent:
            return None, None
        sent_rpm, sent_s = self._sent
        if start_s - sent_s >= STALE_S:
            return None, STALE
        return InstrumentSpeed("external", np.array([sent_rpm / 60])), None
