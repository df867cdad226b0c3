"""Lets several machines each have their own channels of one live input, which is read only once."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from edgebear.config.signal import SignalOptions
from edgebear.recording import Block
from edgebear.sources.acquisition import Acquisition


class SharedInput:
    def __init__(self, signals: list[SignalOptions]) -> None:
        """The input is read with the first machine's settings, and with the channels of all."""
        channels = tuple(name for each in signals for name in each.channels)
        auxiliary = tuple(dict.fromkeys(name for each in signals for name in each.auxiliary_channels))
        self.signal = replace(signals[0], channels=channels, auxiliary_channels=auxiliary)
        self._acquisition: Acquisition | None = None
        self._queues: list[deque[Block]] = []

    def branch(self, signal: SignalOptions, start: Callable[[SignalOptions], Acquisition]) -> "Branch":
        """The first branch starts the input."""
        self._acquisition = self._acquisition or start(self.signal)
        self._queues.append(deque())
        return Branch(self._acquisition, self._queues, signal, signal.scale / self.signal.scale)


class Branch(Acquisition):
    """This is one machine's share of an input."""

    def __init__(self, whole: Acquisition, queues: list[deque[Block]], signal: SignalOptions, gain: float) -> None:
        self._whole, self._queues, self._queue = whole, queues, queues[-1]
        self._signal, self._gain = signal, gain
        self.is_live, self.is_over = True, False

    def take(self, replay_blocks: int) -> list[Block]:
        whole = self._whole
        if not self._queue and not whole.is_over:
            taken = whole.take(replay_blocks)
            for queue in self._queues:
                queue.extend(taken)
        blocks = [self._own(self._queue.popleft()) for _ in range(len(self._queue))]
        self.is_live, self.is_over, self.trouble = whole.is_live, whole.is_over and not blocks, whole.trouble
        self.lost_samples, self.last_sample_s = whole.lost_samples, whole.last_sample_s
        return blocks

    def stop(self) -> None:
        self._whole.stop()

    def join(self, deadline_s: float) -> None:
        self._whole.join(deadline_s)

    def _own(self, block: Block) -> Block:
        offered = block.signal.channels
        names = self._signal.pick("the input", list(offered))
        samples = block.signal.samples[[offered.index(name) for name in names]]
        samples[: len(names) - len(self._signal.auxiliary_channels)] *= self._gain
        return replace(block, signal=replace(block.signal, samples=samples, channels=names))
