"""Tunes glibc's allocator and Python's collector, for a process that edgebear has to itself."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h
KEPT_BYTES = 32 << 20


def keep_freed_memory(all_of_it: bool = False) -> None:
    """glibc maps each large array afresh, and page faults take a third of a replay and half of training."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(*(M_MMAP_MAX, 0) if all_of_it else (M_MMAP_THRESHOLD, KEPT_BYTES))
        mallopt(M_TRIM_THRESHOLD, -1 if all_of_it else KEPT_BYTES)


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Modules are never garbage, so the collector is spared them: while they load, from then on, and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
