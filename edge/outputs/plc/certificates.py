"""Finds or makes the certificate by which OPC UA's clients know this server."""

import ipaddress
import os
import socket
from contextlib import suppress
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.storage.folders import usual_folder
from edgebear.system.files import write_atomically

CERTIFICATE, KEY = "EDGEBEAR_OPCUA_CERTIFICATE", "EDGEBEAR_OPCUA_KEY"
VALID_DAYS = 20 * 365  # a new certificate must be trusted again by every client


def certificate_and_key(state_folder: Path | None, uri: str, host: str) -> tuple[bytes, bytes]:
    """Returns both as PEM. Without the user's own, a self-signed pair is made once and kept."""
    from asyncua.crypto import cert_gen
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding
    from cryptography.x509.oid import ExtendedKeyUsageOID

    given = [Path(path) for name in (CERTIFICATE, KEY) if (path := os.environ.get(name))]
    if len(given) == 1:
        raise EdgebearError(f"Set both {CERTIFICATE} and {KEY}, or neither.")
    folder = (state_folder or usual_folder("certificates")) / "opcua"
    certificate, key = given or (folder / "certificate.pem", folder / "key.pem")
    if not given and not certificate.exists():
        names: list[x509.GeneralName] = [x509.UniformResourceIdentifier(uri), x509.DNSName(socket.gethostname())]
        with suppress(ValueError):
            names += [x509.IPAddress(each) for each in [ipaddress.ip_address(host)] if not each.is_unspecified]
        private = cert_gen.generate_private_key()
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        made = cert_gen.generate_self_signed_app_certificate(private, "edgebear", {}, names, uses, VALID_DAYS)
        write_atomically(key, cert_gen.dump_private_key_as_pem(private), mode=0o600)
        write_atomically(certificate, made.public_bytes(Encoding.PEM))
    return certificate.read_bytes(), key.read_bytes()
