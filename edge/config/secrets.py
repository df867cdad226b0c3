"""Secrets come from the environment or from a file, and never from a command line, which all users can read."""

import os
from pathlib import Path

from edgebear.config.addresses import Address
from edgebear.errors import EdgebearError

TOKEN, NOTIFY = "EDGEBEAR_TOKEN", "EDGEBEAR_NOTIFY"
SERVICE_NOTIFY = "EDGEBEAR_SERVICE_NOTIFY"  # which `edgebear service` writes, so that it replaces none of the user's
SHORTEST_TOKEN = 12


def secret(name: str) -> str | None:
    """Returns `$NAME`, or else the content of the file that `$NAME_FILE` names."""
    path = os.environ.get(f"{name}_FILE")
    return os.environ.get(name) or (Path(path).read_text(encoding="utf-8-sig").strip() if path else None) or None


def token_for(address: Address) -> str | None:
    """Returns the token that clients must give, which is optional only on loopback."""
    token = secret(TOKEN)
    if not address.is_loopback and len(token or "") < SHORTEST_TOKEN:
        raise EdgebearError(
            f"Others can reach {address.host}, so it needs a token of {SHORTEST_TOKEN} characters or more. "
            f"Set {TOKEN}, or {TOKEN}_FILE."
        )
    return token


def notify_urls(given: list[str] | None) -> list[str]:
    """Returns the URLs that were given, and those of the environment, where white space separates them."""
    return [*(given or ()), *(url for name in (NOTIFY, SERVICE_NOTIFY) for url in (secret(name) or "").split())]
