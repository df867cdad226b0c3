"""Keeps idle clients from using up the server's connections."""

import asyncio
import time

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 100


class EvictingProtocol(H11Protocol):
    """When there are too many connections, the one that has been quiet for longest makes room."""

    heard_s = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.heard_s = time.monotonic()
        held = [each for each in self.connections if isinstance(each, EvictingProtocol)]
        held = [each for each in held if not each.transport.is_closing()]
        if len(held) > MOST_CONNECTIONS:
            min(held, key=lambda each: each.heard_s).transport.abort()

    def data_received(self, data: bytes) -> None:
        self.heard_s = time.monotonic()
        super().data_received(data)
