"""The memory and the streams of a GPU that is as unforgiving as CUDA allows.

- Work runs only when its stream is synchronised, and new memory is NaN: a missing wait gives a wrong answer.
- Addresses are never used twice, so work on a freed buffer, or past a buffer's end, raises `IllegalAccess`.
- A capture refuses whatever waits for the GPU or copies from pageable memory.
"""

import itertools
import math
import threading
import weakref
from collections import deque

import numpy as np

_addresses = itertools.count(1 << 60, 1 << 40)  # far from the host's, and from each other
_handles = itertools.count(1)
_allocations = {}
_streams = weakref.WeakValueDictionary()
_running = threading.RLock()


class IllegalAccess(Exception):
    """It is no RuntimeError, so that no fallback can swallow it."""


class CUDARuntimeError(RuntimeError):
    pass


class _Current(threading.local):
    def __init__(self):
        self.streams, self.pools = [], []


current = _Current()


class Allocation:
    """Work refers to this, and arrays to its owner. The memory is freed with the owner."""

    def __init__(self, size, is_pinned=False):
        self.content = np.full(size, 0xFF, np.uint8)  # NaN in every float type
        self.is_pinned, self.is_freed = is_pinned, False
        self.address = self.content.ctypes.data if is_pinned else next(_addresses)
        self.stream_handle = None if is_pinned else current_stream().ptr

    def give_to(self, owner):
        _allocations[self.address] = self
        weakref.finalize(owner, self._free)
        if current.pools and not self.is_pinned:
            current.pools[-1].owners.append(owner)
        return owner

    def _free(self):
        self.is_freed = True
        del _allocations[self.address]


def at(address, shape, dtype):
    """Returns the allocation that holds this address, and an array there."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    for allocation in _allocations.copy().values():
        if 0 <= (offset := int(address) - allocation.address) < len(allocation.content):
            if offset + size > len(allocation.content):
                raise IllegalAccess(f"{size} bytes overrun a buffer of {len(allocation.content) - offset}")
            return allocation, allocation.content[offset : offset + size].view(dtype).reshape(shape)
    raise IllegalAccess(f"{int(address):#x} is freed, or is neither device nor pinned memory")


class Stream:
    null = None

    def __init__(self, null=False, non_blocking=False):
        self.ptr = 0 if null else next(_handles)
        # The null stream and the blocking ones wait for each other.
        self._queue = deque() if non_blocking or Stream.null is None else Stream.null._queue
        self._captured = None
        _streams.setdefault(self.ptr, self)

    def __enter__(self):
        current.streams.append(self)
        return self

    def __exit__(self, *error):
        current.streams.pop()

    def enqueue(self, work, allocations=()):
        if self.is_capturing():
            self._captured.append((work, allocations))
        else:  # CuPy's pool gives a freed block only to later work on the stream that allocated it
            self._queue.append((work, [each for each in allocations if each.stream_handle != self.ptr]))

    def refuse_in_capture(self, action):
        if self.is_capturing():
            raise CUDARuntimeError(f"{action} is not permitted when stream is capturing")

    def synchronize(self):
        self.refuse_in_capture("waiting for the GPU")
        self._run_until(lambda: False)

    def _run_until(self, is_done):
        with _running, np.errstate(all="ignore"):
            while self._queue and not is_done():
                work, allocations = self._queue.popleft()
                if any(each.is_freed for each in allocations):
                    raise IllegalAccess("a buffer was freed before the work that uses it had run")
                work()

    def record(self, event=None):
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event):
        self.enqueue(event.synchronize)

    def is_capturing(self):
        return self._captured is not None

    def begin_capture(self, mode=None):
        self._captured = []

    def end_capture(self):
        graph, self._captured = Graph(self._captured), None
        return graph


Stream.null = Stream(null=True)


class Event:
    def __init__(self, block=False, disable_timing=False):
        self._stream, self.done = Stream.null, True

    def record(self, stream=None):
        self._stream, self.done = stream or current_stream(), False
        self._stream.enqueue(lambda: setattr(self, "done", True))

    def synchronize(self):
        self._stream._run_until(lambda: self.done)


class Graph:
    """It keeps addresses, and owns none of the memory behind them."""

    def __init__(self, nodes):
        self._nodes = nodes

    def launch(self, stream=None):
        (stream or current_stream())._queue.extend(self._nodes)


def current_stream():
    return current.streams[-1] if current.streams else Stream.null


def stream_at(handle):
    if handle not in _streams:
        raise IllegalAccess(f"stream {handle} has been destroyed")
    return _streams[handle]


def synchronize_all():
    for stream in list(_streams.values()):
        stream.synchronize()


def drop_unrun_work():
    """A test that fails on purpose leaves work behind, which the next test would run."""
    for stream in list(_streams.values()):
        stream._queue.clear()
