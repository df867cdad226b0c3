"""Keeps BLAS to one thread while edgebear works inside a user's program."""

import threading
from functools import cached_property

from threadpoolctl import LibController, ThreadpoolController


class _OneThread:
    """Our matrices are small, and after each product the other threads would spin, doubling the CPU time.

    The setting belongs to the whole process, so the last thread to leave gives the program its own back.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._own_counts = threading.Lock(), 0, list[int]()

    @cached_property
    def _libraries(self) -> list[LibController]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._own_counts = [each.get_num_threads() for each in self._libraries]
                self._set([1] * len(self._libraries))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._set(self._own_counts)

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)


ONE_BLAS_THREAD = _OneThread()
