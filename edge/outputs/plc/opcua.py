"""Serves each channel as an object of variables over OPC UA."""

import hmac
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote

from edgebear.config.addresses import Address
from edgebear.config.secrets import token_for
from edgebear.errors import EdgebearError
from edgebear.outputs import advice
from edgebear.outputs.plc.certificates import certificate_and_key
from edgebear.outputs.plc.tags import MEASUREMENTS, STATUSES, Tags
from edgebear.outputs.plc.threaded import ThreadedServer
from edgebear.runtime.view import Latest, PlantView
from edgebear.storage.trends import unix_time_s
from edgebear.system import extras

NAMESPACE = "urn:edgebear"
TYPES = {
    **dict.fromkeys(("Status", "Alarm", "Finding"), "UInt16"),
    "NeedsAcknowledging": "Boolean",
    **dict.fromkeys(("StatusText", "FindingText", "Reasons"), "String"),
    **dict.fromkeys(MEASUREMENTS, "Double"),
}
SECURE_POLICIES = ("Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss")


class OpcUaServer(ThreadedServer):
    def __init__(self, setting: str, view: PlantView) -> None:
        extras.require("--opcua", "asyncua", extra="opcua")
        self._address, self._view = Address.parse(setting), view
        self._token = None if self._address.is_loopback else token_for(self._address)
        self._objects: dict[tuple[str, ...], Any] = {}
        self._written: dict[str, tuple[object, str]] = {}
        logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # it logs every client's mistake
        self.start(self._address, "--opcua")

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        from asyncua import Server, ua

        self._ua, self._server = ua, (server := Server(user_manager=self))
        server.name, server.manufacturer_name, server.product_uri = "edgebear", "edgebear", NAMESPACE
        await server.init()
        await server.set_application_uri(uri := f"urn:{quote(socket.gethostname())}:edgebear")
        host, port = self._address.host, self._address.port
        server.set_endpoint(f"opc.tcp://{f'[{host}]' if ':' in host else host}:{port}")
        if self._token:
            certificate, key = certificate_and_key(self._view.state_folder, uri, host)
            try:
                await server.load_certificate(certificate, "pem")
                await server.load_private_key(key, format="pem")
            except (ValueError, TypeError) as error:
                raise EdgebearError("OPC UA's certificate or key is not valid PEM. Check both files.") from error
            server.set_security_policy([ua.SecurityPolicyType[f"{each}_SignAndEncrypt"] for each in SECURE_POLICIES])
            server.set_identity_tokens([ua.UserNameIdentityToken])
        else:
            server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
            server.set_identity_tokens([ua.AnonymousIdentityToken])
        self._namespace = await server.register_namespace(NAMESPACE)
        self._objects[()] = await server.nodes.objects.add_object(*self._named("edgebear", "edgebear"))
        await self._add_variable((), "Heartbeat", "UInt32")
        async with server:
            yield

    def get_user(self, _server: object, username: str | None, password: str | None, certificate: bytes | None) -> Any:
        """asyncua asks this who a client is. Nobody is an administrator, and no variable can be written."""
        from asyncua.crypto.permission_rules import User, UserRole

        # Only a secure channel has the client's certificate.
        if self._token and not (certificate and hmac.compare_digest((password or "").encode(), self._token.encode())):
            return None
        return User(UserRole.User, username)

    async def _refresh(self) -> None:
        now = datetime.now(timezone.utc)
        await self._write("Heartbeat", "UInt32", self._view.heartbeat % 2**32, "Good", now)
        channels = {(each.result.verdict.sensor, each.result.verdict.channel): each for each in self._view.latest()}
        for path, latest in channels.items():
            if path not in self._objects:
                await self._add_channel(path)
            made = datetime.fromtimestamp(unix_time_s(latest.result.verdict.time), timezone.utc)
            for name, (value, code) in _values(latest).items():
                await self._write(_identifier(*path, name), TYPES[name], value, code, made)
        for gone in [path for path in self._objects if len(path) == 2 and path not in channels]:
            for name, kind in TYPES.items():
                await self._write(_identifier(*gone, name), kind, None, "BadOutOfService", now)

    async def _add_channel(self, path: tuple[str, str]) -> None:
        for part in (path[:1], path):
            if part not in self._objects:
                self._objects[part] = await self._objects[part[:-1]].add_object(
                    *self._named(f"{_identifier(*part)}/", part[-1])
                )
        for name, kind in TYPES.items():
            await self._add_variable(path, name, kind)

    async def _add_variable(self, path: tuple[str, ...], name: str, kind: str) -> None:
        ua, identifier = self._ua, _identifier(*path, name)
        empty = ua.Variant(ua.get_default_value(ua.VariantType[kind]), ua.VariantType[kind])
        await self._objects[path].add_variable(*self._named(identifier, name), empty)
        await self._write(identifier, kind, None, "BadWaitingForInitialData", datetime.now(timezone.utc))

    async def _write(self, identifier: str, kind: str, value: object, code: str, made: datetime) -> None:
        if self._written.get(identifier) != (value, code):
            ua, self._written[identifier] = self._ua, (value, code)
            variant = ua.Variant() if value is None else ua.Variant(value, ua.VariantType[kind])
            status = ua.StatusCode(getattr(ua.StatusCodes, code))
            data = ua.DataValue(variant, status, SourceTimestamp=made, ServerTimestamp=datetime.now(timezone.utc))
            await self._server.write_attribute_value(ua.NodeId(identifier, self._namespace), data)

    def _named(self, identifier: str, name: str) -> tuple[Any, Any]:
        return self._ua.NodeId(identifier, self._namespace), self._ua.QualifiedName(name, self._namespace)


def _identifier(*path: str) -> str:
    """A slash in a name must not make it another's."""
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in path)


def _values(latest: Latest) -> dict[str, tuple[object, str]]:
    """Returns each variable's value with its status code."""
    tags, verdict = Tags.of(latest), latest.result.verdict
    is_faulty = verdict.status == "sensor_fault"
    standing = "UncertainLastUsableValue" if latest.is_stale or is_faulty else "Good"
    unusable = "BadNoCommunication" if latest.is_stale else "BadSensorFailure" if is_faulty else None
    return {
        "Status": (tags.status, "Good"),
        "StatusText": (STATUSES[tags.status], "Good"),
        "Alarm": (tags.alarm, standing),
        "NeedsAcknowledging": (tags.needs_acknowledging, "Good"),
        "Finding": (tags.finding, standing),
        "FindingText": (advice.describe_findings([vars(each) for each in verdict.findings]), standing),
        "Reasons": ("; ".join(verdict.reasons), standing if latest.is_stale else "Good"),
        **{
            name: (None, unusable or "BadNoData") if unusable or value is None else (float(value), "Good")
            for name, value in zip(MEASUREMENTS, tags.measurements, strict=True)
        },
    }
