"""Counts samples against the monotonic clock, as a full buffer drops them without a word."""

from collections import deque
from dataclasses import replace

from edgebear.recording import Block

DRIFT = 0.03  # by which a MEMS sensor's own oscillator may be slow
HOLD_S, MOST_HELD = 0.5, 64


class LossCounter:
    """Samples that are late catch up, and after a loss they never do. So each block is held until that is known."""

    def __init__(self) -> None:
        self._held: deque[tuple[Block, float, float]] = deque()
        self._signal_s, self._punctual_s = 0.0, float("inf")
        self._unreported = 0

    def add(self, block: Block, now_s: float) -> None:
        if block.signal.samples.shape[1] or block.lost_samples:
            self._signal_s += block.signal.duration_s
            self._held.append((block, now_s, now_s - self._signal_s))

    def release(self, now_s: float, jitter_s: float) -> list[Block]:
        """Returns the blocks that have been held long enough, each with what was lost before it."""
        released = []
        while self._held and (now_s - self._held[0][1] >= HOLD_S or len(self._held) > MOST_HELD):
            lateness_s = min(lateness_s for _, _, lateness_s in self._held)
            block = self._held.popleft()[0]
            signal = block.signal
            step_s = lateness_s - self._punctual_s
            if step_s > jitter_s or block.lost_samples:
                self._unreported += max(block.lost_samples, round(step_s * signal.rate_hz) if step_s > jitter_s else 0)
                self._punctual_s = lateness_s
                if not block.lost_samples:  # the gap may lie inside it, or just after it
                    self._unreported += signal.samples.shape[1]
                    continue
            self._punctual_s = min(self._punctual_s + DRIFT * signal.duration_s, lateness_s)
            released.append(replace(block, lost_samples=self._unreported))
            self._unreported = 0
        return released
