"""Defines where a server listens, and where the MQTT broker is."""

import ipaddress
import re
import socket
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from edgebear.errors import EdgebearError

PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = re.fullmatch(r"(?:\[(.+)\]:|([^:]+):)?(\d{1,5})", text)
        if not match or not 0 < int(match[3]) < 2**16:
            raise EdgebearError(f"{text!r} is not a valid address to serve on. Write PORT, or HOST:PORT.")
        return cls(match[1] or match[2] or "127.0.0.1", int(match[3]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def listen(self, option: str) -> socket.socket:
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            return socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            cause = f"Cannot serve on {self.host}:{self.port}: {error.strerror}"
            raise EdgebearError(f"{cause}. Choose another {option}.") from error


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    uses_tls: bool
    prefix: str

    @classmethod
    def parse(cls, url: str) -> "Broker":
        if "@" in url:
            raise EdgebearError(
                "Every user can read a command line, so keep the broker's login out of its address. "
                "Set EDGEBEAR_MQTT_USERNAME and EDGEBEAR_MQTT_PASSWORD."
            )
        try:
            parts = urlsplit(url)
            port, prefix = parts.port or PORTS[parts.scheme], unquote(parts.path).strip("/")
            if parts.scheme not in PORTS or not parts.hostname or set("#+?\0") & set(url + prefix):
                raise ValueError(url)
        except (ValueError, KeyError) as error:
            raise EdgebearError(
                f"{url!r} is not a valid broker URL. Write mqtts://HOST[:PORT][/PREFIX], or mqtt:// for no TLS."
            ) from error
        return cls(
            parts.hostname, port, parts.scheme == "mqtts", prefix or f"edgebear/{topic_level(socket.gethostname())}"
        )


def topic_level(name: str) -> str:
    """A slash or a wildcard in a name must not change the topic's shape."""
    return quote(name, safe="")
