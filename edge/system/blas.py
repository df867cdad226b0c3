"""Keeps BLAS to one thread while edgebear works inside a user's program."""

import threading
from contextlib import ExitStack
from functools import cached_property

from threadpoolctl import ThreadpoolController


class _OneThread:
    """Our matrices are small, and after each product the other threads would spin, doubling the CPU time.

    The setting belongs to the whole process, so the last thread to leave gives the program its own back.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = threading.Lock(), 0, ExitStack()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


ONE_BLAS_THREAD = _OneThread()
