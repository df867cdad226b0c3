from contextlib import contextmanager

from stand_in_device import Event, Graph, Stream, current, synchronize_all
from stand_in_device import current_stream as get_current_stream

from cupy.cuda import runtime

__all__ = ["Device", "Event", "Graph", "MemoryPool", "Stream", "get_current_stream", "runtime", "using_allocator"]


class Device:
    def __init__(self, device=0):
        self.id, self.synchronize = device, synchronize_all


class MemoryPool:
    """What is allocated from a pool of one's own stays valid for as long as the pool lives."""

    def __init__(self):
        self.owners = []

    def malloc(self, size):
        raise NotImplementedError("the stand-in takes this only in using_allocator")


@contextmanager
def using_allocator(allocator):
    current.pools.append(allocator.__self__)
    try:
        yield
    finally:
        current.pools.pop()
