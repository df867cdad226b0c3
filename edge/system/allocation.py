"""Tunes glibc's allocator and Python's collector."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h
LARGEST_ADAPTING_BYTES = 31 << 20  # glibc adapts to blocks of under 32 MB


def keep_freed_memory() -> None:
    """glibc maps each large array afresh, and page faults take a third of a replay.

    It keeps free memory up to twice the largest block that it has mapped and freed, so one is made and never touched.
    That overrides no setting of a user's program.
    """
    if glibc := _glibc():
        glibc.malloc.restype = ctypes.c_void_p
        glibc.free(ctypes.c_void_p(glibc.malloc(LARGEST_ADAPTING_BYTES)))


def keep_all_freed_memory() -> None:
    """Page faults take half of training. This is for a process that edgebear has to itself."""
    if glibc := _glibc():
        glibc.mallopt(M_MMAP_MAX, 0)
        glibc.mallopt(M_TRIM_THRESHOLD, -1)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Modules are never garbage, so the collector is spared them: while they load, from then on, and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
