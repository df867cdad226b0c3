"""Reads raw samples from standard input or a FIFO. Other live sources read their streams through it too."""

import contextlib
import fcntl
import os
import select
import sys
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.recording import Block
from edgebear.sources.base import LiveSource

POLL_MS = 200  # a device that was removed may never wake a poll
GATHER_S, GATHERED_BYTES = 0.02, 32_768
PIPE_BYTES = 1 << 20
USUAL_THREADS, PAUSE_PER_THREAD_S, LONGEST_PAUSE_S = 16, 0.002, 0.7


def chunks(descriptor: int, most_bytes: int) -> Iterator[bytes]:
    """Yields blocks until the stream ends, with an empty one whenever nothing comes for a while."""
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    while True:
        if not poller.poll(POLL_MS) and os.get_blocking(descriptor):
            yield b""
            continue
        try:
            content = os.read(descriptor, most_bytes)
        except BlockingIOError:
            yield b""
            continue
        if content:
            yield content
        elif poller.poll(0):
            return
        else:  # a FIFO that has had no writer yet
            yield b""
        if len(content) < min(most_bytes, GATHERED_BYTES):  # or a writer of single samples would cost a whole core
            time.sleep(GATHER_S)


class Frames:
    """Cuts a stream of bytes into whole frames, each with one sample of every channel."""

    def __init__(self, name: str, options: SignalOptions) -> None:
        self._name, self._options, self.dtype = name, options, options.raw_dtype
        self._frame_bytes = self.dtype.itemsize * options.interleaved_channels
        self.second_bytes = round(options.rate_of(name, None)) * self._frame_bytes
        self.spare = b""
        self.take(b"")  # so that a wrong --channel is refused at once

    def take(self, content: bytes) -> Block:
        content = self.spare + content
        whole = len(content) - len(content) % self._frame_bytes
        frames = np.frombuffer(content[:whole], self.dtype).reshape(-1, self._options.interleaved_channels)
        self.spare = content[whole:]
        return Block(self._options.recording(self._name, {str(n): each for n, each in enumerate(frames.T, 1)}, None))


class PipeSource(LiveSource):
    is_pipe = True
    jitter_s = 3.0  # a pipe loses nothing, and its writer may work in bursts

    def __init__(self, device: str, options: SignalOptions) -> None:
        self.name, self.can_return = ("stdin", False) if device == "-" else (Path(device).name, True)
        self._device, self._frames = device, Frames(self.name, options)

    def blocks(self) -> Generator[Block, None, None]:
        is_fifo = self.can_return
        descriptor = os.open(self._device, os.O_RDONLY | os.O_NONBLOCK) if is_fifo else os.dup(sys.stdin.fileno())
        try:
            with contextlib.suppress(OSError):  # it may be a file, or the user's allowance may be spent
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            second_bytes, room_s = self._frames.second_bytes, 0.0
            with contextlib.suppress(OSError):
                room_s = fcntl.fcntl(descriptor, fcntl.F_GETPIPE_SZ) / second_bytes
            for content in chunks(descriptor, second_bytes):
                yield self._frames.take(content)
                if len(content) < second_bytes and (pause_s := _pause_s(room_s)):
                    time.sleep(pause_s)
        finally:
            os.close(descriptor)
        if self._frames.spare:
            raise EdgebearError(f"{self.name} is cut off within a sample. Check --format and --interleaved.")


def _pause_s(room_s: float) -> float:
    """Returns how long to leave a pipe alone, which has room for this much signal.

    Each stream has a thread, and each read takes Python's lock from the loop. So the more streams there are, the
    less often each is read.
    """
    return min(PAUSE_PER_THREAD_S * max(threading.active_count() - USUAL_THREADS, 0), LONGEST_PAUSE_S, room_s / 3)
