"""Runs the HTTP side on a thread of its own."""

import os
import socket
import threading

import uvicorn

from edgebear.config.addresses import Address
from edgebear.config.secrets import token_for
from edgebear.errors import EdgebearError
from edgebear.outputs.http.api import make_app
from edgebear.outputs.http.connections import EvictingProtocol
from edgebear.runtime.result import Result
from edgebear.runtime.view import PlantView

LAST_WAIT_S = 0.3


class Server:
    def __init__(self, setting: str, view: PlantView) -> None:
        address = Address.parse(setting)
        token, listener = token_for(address), address.listen("--http")
        # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            make_app(view, token, address.host),
            log_config=None,
            log_level="error",
            lifespan="off",
            http=EvictingProtocol,
            ws="none",
            ssl_certfile=os.environ.get("EDGEBEAR_HTTP_CERTIFICATE") or None,
            ssl_keyfile=os.environ.get("EDGEBEAR_HTTP_KEY") or None,
        )
        try:
            config.load()
        except (OSError, AssertionError) as error:  # uvicorn asserts that a key has its certificate
            listener.close()
            raise EdgebearError("TLS cannot be set up. Check EDGEBEAR_HTTP_CERTIFICATE and _KEY.") from error
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), name="http", daemon=True)
        self._thread.start()

    def send(self, result: Result) -> None:
        pass

    def close(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join(LAST_WAIT_S)
