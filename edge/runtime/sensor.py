"""One sensor in the pipeline. It frames its blocks, and has a channel for each of their rows."""

from dataclasses import replace

from edgebear.config.machine import FASTEST_RPM
from edgebear.errors import EdgebearError
from edgebear.health.state import ChannelState
from edgebear.recording import Block, rates_agree
from edgebear.runtime.channel import Channel
from edgebear.runtime.framing import Frame, Framer
from edgebear.runtime.pipeline import Work
from edgebear.runtime.setup import SensorProfile
from edgebear.runtime.speed_inputs import SpeedInputs
from edgebear.runtime.tail import Tail
from edgebear.storage.database import Database, Key

UNHEARD = "all"  # stands for the channels of a sensor that has never been heard


class SensorMonitor:
    def __init__(self, profile: SensorProfile, database: Database, is_recording: bool = True) -> None:
        """A recording carries on from the end of the last one. A live sensor has missed what lay between."""
        self.profile, self._database, self._is_recording = profile, database, is_recording
        self.channels: dict[str, Channel] = {}
        """The table is replaced whole, as other threads read it."""
        self._framers: dict[tuple[str, ...], Framer] = {}
        self._speed_inputs: dict[tuple[str, ...], SpeedInputs] = {}
        self._sent: tuple[float, float] | None = None

    def configure(self, profile: SensorProfile) -> None:
        self.profile = profile
        for channel in self.channels.values():
            channel.configure(profile)

    def accelerations(self, block: Block) -> tuple[str, ...]:
        """Returns the names of a block's rows, but for those of a tachometer or a speed, which come last."""
        channels = block.signal.channels
        return channels[: len(channels) - len(self.profile.machine.auxiliary_channels)]

    def take(self, block: Block) -> list[Work]:
        signal, names = block.signal, self.accelerations(block)
        if names not in self._framers:
            if not self._is_recording:  # any others were a guess, while the sensor was absent
                self.channels = {name: each for name, each in self.channels.items() if name in names}
                self._framers = {}
            for name in names:
                if name not in self.channels or not self.channels[name].machine.state.rate_hz:
                    self._open(name, signal.rate_hz)
            self._framers[names] = Framer(self.channels[names[0]].machine.state.rate_hz or 0)
        framer = self._framers[names]
        if not rates_agree(signal.rate_hz, framer.rate_hz) and not any(self.channels[name].has_run for name in names):
            framer = self._framers[names] = Framer(signal.rate_hz)  # as after a relearn, for a new sensor
            for name in names:
                self.channels[name].relearn(signal.rate_hz)
        if not rates_agree(signal.rate_hz, framer.rate_hz):
            raise EdgebearError(
                f"Channel {names[0]} comes at {signal.rate_hz:g} Hz, but its baseline was learned at "
                f"{framer.rate_hz:g} Hz. Keep to one sensor, or start anew with `edgebear relearn`."
            )
        return [each for frame in framer.add(block) for each in self._work(names, frame)]

    def send_speed(self, rpm: float, known_s: float = 0) -> None:
        """The speed goes stale a while after the next `known_s` of signal."""
        if self.profile.machine.auxiliary_channels:
            raise EdgebearError(f"{self.profile.name} takes its speed from a channel of its own.")
        if not 0 <= rpm <= FASTEST_RPM:
            raise EdgebearError(f"The speed is {rpm:g} rpm. Send a number from 0 to {FASTEST_RPM:,}.")
        self._sent = rpm, known_s
        for inputs in self._speed_inputs.values():
            inputs.send(rpm, known_s)

    def finish(self) -> list[Work]:
        ends = [(names, framer.finish()) for names, framer in self._framers.items()]
        return [each for names, frame in ends if frame for each in self._work(names, frame)]

    def miss(self, flaw: str) -> list[Work]:
        """Stands for a second in which no whole second of samples came."""
        if not self.channels:
            known = [name for sensor, name in self._database.channels() if sensor == self.profile.state_name]
            for name in known or [UNHEARD]:
                self._open(name, None)
        framers = self._framers or {tuple(self.channels): Framer(1)}
        return [
            each for names, framer in framers.items() for each in self._work(names, framer.missing(len(names), flaw))
        ]

    def tails(self) -> dict[Key, bytes]:
        """Returns the ends of the channels from which the next recording can carry on with no gap."""
        whole = [name for names, framer in self._framers.items() if framer.is_whole for name in names]
        channels = [self.channels[name] for name in whole if self._is_recording and self._database.folder]
        return {channel.key: channel.tail.to_bytes() for channel in channels if channel.tail}

    def _work(self, names: tuple[str, ...], frame: Frame) -> list[Work]:
        if names not in self._speed_inputs:
            self._speed_inputs[names] = SpeedInputs(self._sent)
        rate_hz, auxiliary = self.channels[names[0]].machine.state.rate_hz or 1, frame.samples[len(names) :]
        instrument, notice = self._speed_inputs[names].read(frame, auxiliary, rate_hz, self.profile.machine)
        if instrument or notice:
            frame = replace(frame, instrument=instrument, notice=notice)
        return [(self.channels[name], frame, samples) for name, samples in zip(names, frame.samples, strict=False)]

    def _open(self, name: str, rate_hz: float | None) -> None:
        key = self.profile.state_name, name
        state = self._database.load(key) or ChannelState(rate_hz)
        tail = self._database.load_tail(key) if self._is_recording else None
        self.channels = self.channels | {
            name: Channel(self.profile, name, state, Tail.from_bytes(tail) if tail else Tail())
        }
