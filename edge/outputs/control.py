"""Lets `edgebear acknowledge` and `edgebear relearn` reach the process that holds a state folder.

The socket is in Linux's abstract namespace, so it leaves no file behind. Each end checks the other's user.
"""

import hashlib
import json
import logging
import os
import pwd
import socket
import struct
import threading
from contextlib import suppress
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.runtime.commands import CREW_COMMANDS
from edgebear.runtime.result import Result
from edgebear.runtime.view import COMMAND_WAIT_S, PlantView

log = logging.getLogger(__name__)

LONGEST_BYTES = 65_536
PEER = struct.Struct("iII")


class ControlSocket:
    def __init__(self, folder: str, view: PlantView) -> None:
        self._view, self._socket = view, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            self._socket.bind(_address(Path(folder)))
            self._socket.listen()
        except OSError as error:
            log.warning("`edgebear acknowledge` and `edgebear relearn` cannot reach this run: %s.", error.strerror)
        threading.Thread(target=self._run, name="control", daemon=True).start()

    def send(self, result: Result) -> None:
        pass

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _run(self) -> None:
        with suppress(OSError):  # which is how closing ends it
            while True:
                with self._socket.accept()[0] as client, suppress(OSError, ValueError, KeyError, TypeError):
                    client.settimeout(1)
                    request = client.recv(LONGEST_BYTES)
                    client.send(json.dumps(self._answer(request, _peer_uid(client))).encode())

    def _answer(self, request: bytes, uid: int) -> dict[str, str]:
        if uid not in (0, os.getuid()):
            return {"error": f"edgebear runs as {user_name(os.getuid())}. Run this as that user, or with sudo."}
        name, sensor = json.loads(request)
        names = [each.name for each in self._view.sensors()]
        try:
            if sensor is None and len(names) > 1:
                raise EdgebearError(f"Name the --sensor. Choose from {', '.join(names)}.")
            sensor = names[0] if sensor is None else sensor
            self._view.carry_out(CREW_COMMANDS[name](sensor, user_name(uid)))
        except EdgebearError as error:
            return {"error": str(error)}
        return {"sensor": sensor}


def send_command(folder: Path, name: str, sensor: str | None) -> str | None:
    """Returns the sensor's name once the command has been carried out, or None if no process holds the folder."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.settimeout(2 * COMMAND_WAIT_S)
        if server.connect_ex(_address(folder)) or _peer_uid(server) not in (0, *_owners(folder)):
            return None
        server.send(json.dumps([name, sensor]).encode())
        answer = json.loads(
            server.recv(LONGEST_BYTES) or '{"error": "edgebear stopped before it answered. Try again."}'
        )
    if "error" in answer:
        raise EdgebearError(answer["error"])
    return str(answer["sensor"])


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"


def _owners(folder: Path) -> list[int]:
    return [os.getuid(), *(path.stat().st_uid for path in (folder, *folder.glob("*.sqlite")) if path.exists())]


def _address(folder: Path) -> str:
    return f"\0edgebear-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()}"


def _peer_uid(connection: socket.socket) -> int:
    return int(PEER.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, PEER.size))[1])
