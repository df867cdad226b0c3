"""One sensor in the pipeline. It frames its blocks, and has a channel for each of their rows."""

from edgebear.errors import EdgebearError
from edgebear.health.state import ChannelState
from edgebear.recording import Block, rates_agree
from edgebear.runtime.channel import Channel
from edgebear.runtime.framing import Frame, Framer
from edgebear.runtime.pipeline import Work
from edgebear.runtime.setup import SensorProfile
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

    def configure(self, profile: SensorProfile) -> None:
        self.profile = profile
        for channel in self.channels.values():
            channel.configure(profile)

    def take(self, block: Block) -> list[Work]:
        signal = block.signal
        if signal.channels not in self._framers:
            if not self._is_recording:  # any others were a guess, while the sensor was absent
                self.channels = {name: each for name, each in self.channels.items() if name in signal.channels}
                self._framers = {}
            for name in signal.channels:
                if name not in self.channels or not self.channels[name].machine.state.rate_hz:
                    self._open(name, signal.rate_hz)
            self._framers[signal.channels] = Framer(self.channels[signal.channels[0]].machine.state.rate_hz or 0)
        framer = self._framers[signal.channels]
        if not rates_agree(signal.rate_hz, framer.rate_hz):
            raise EdgebearError(
                f"Channel {signal.channels[0]} comes at {signal.rate_hz:g} Hz, but its baseline was learned at "
                f"{framer.rate_hz:g} Hz. Keep to one sensor, or start anew with `edgebear reset`."
            )
        return [each for frame in framer.add(block) for each in self._work(signal.channels, frame)]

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
        return [(self.channels[name], frame, samples) for name, samples in zip(names, frame.samples, strict=True)]

    def _open(self, name: str, rate_hz: float | None) -> None:
        key = self.profile.state_name, name
        state = self._database.load(key) or ChannelState(rate_hz)
        tail = self._database.load_tail(key) if self._is_recording else None
        self.channels = self.channels | {
            name: Channel(self.profile, name, state, Tail.from_bytes(tail) if tail else Tail())
        }
