"""Runs a server that needs asyncio on a thread of its own."""

import asyncio
import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager

from edgebear.config.addresses import Address
from edgebear.runtime.result import Result

REFRESH_S, LAST_WAIT_S = 0.25, 0.5


class ThreadedServer(ABC):
    def start(self, address: Address, option: str) -> None:
        """Returns once it listens, or raises what kept it from that."""
        address.listen(option).close()  # the libraries would hide why they cannot
        self._is_closing, started = False, Future[None]()
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(started),), name=option, daemon=True)
        self._thread.start()
        started.result()

    def send(self, result: Result) -> None:  # noqa: B027
        """The server reads the plant's view in its own time."""

    def close(self) -> None:
        self._is_closing = True
        self._thread.join(LAST_WAIT_S)

    @abstractmethod
    def _serving(self) -> AbstractAsyncContextManager[None]: ...

    @abstractmethod
    async def _refresh(self) -> None: ...

    async def _run(self, started: "Future[None]") -> None:
        try:
            async with self._serving():
                started.set_result(None)
                while not self._is_closing:
                    await self._refresh()
                    await asyncio.sleep(REFRESH_S)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)
