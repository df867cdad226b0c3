"""Tells systemd that the service is ready, and feeds its watchdog for as long as the loop gives verdicts."""

import contextlib
import socket
import time

from edgebear.runtime.result import Result
from edgebear.runtime.view import PlantView

FEED_EVERY_S = 1
BACK_END_GRACE_S = 60  # a GPU that has failed recovers only in a new process


class Notifier:
    def __init__(self, address: str, view: PlantView) -> None:
        self._address, self._view = address.replace("@", "\0", 1) if address.startswith("@") else address, view
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._fed_at_s = 0.0
        self._notify("READY=1")

    def send(self, result: Result) -> None:
        now_s = time.monotonic()
        is_hopeless = any(now_s - each.since_s > BACK_END_GRACE_S for each in self._view.backend_failures.values())
        if now_s - self._fed_at_s >= FEED_EVERY_S and not is_hopeless:
            self._fed_at_s = now_s
            self._notify("WATCHDOG=1")

    def close(self) -> None:
        self._notify("STOPPING=1")
        self._socket.close()

    def _notify(self, message: str) -> None:
        with contextlib.suppress(OSError):  # if systemd does not hear, it restarts us
            self._socket.sendto(message.encode(), self._address)
