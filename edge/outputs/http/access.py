"""Decides who may use the server. Every route depends on `guard`."""

import base64
import binascii
import hmac
from typing import Any
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
READING_METHODS = ("GET", "HEAD")
LONGEST_NAME = 60
CHALLENGE = {"WWW-Authenticate": 'Basic realm="edgebear", charset="UTF-8"'}


def guard(token: str | None, host: str) -> Any:
    """Returns the dependency that checks a request's token or host name, and the web page that sent it."""
    # Browsers and curl send UTF-8, while Python's clients send Latin-1.
    forms = [token.encode(errors="surrogateescape")] if token else []
    forms += [token.encode("latin-1")] if token and max(map(ord, token)) < 256 else []

    async def check(request: Request) -> None:
        if request.method not in READING_METHODS and _is_from_another_site(request):
            raise HTTPException(403, "A web page of another site may not send this request.")
        if forms:
            _, given = _login(request)
            if not any(hmac.compare_digest(given, form) for form in forms):
                raise HTTPException(401, "Send the token as a bearer token, or as the password of any user.", CHALLENGE)
        elif request.url.hostname not in (host, *LOCAL_NAMES):
            # Any web page could otherwise point a name of its own at this machine, and read the answers.
            raise HTTPException(421, "Without a token, this server answers only to localhost.")

    return Depends(check)


def sender(request: Request) -> str:
    """Says who sent a request, for the history. The name is whichever one they gave with the token."""
    name, address = _login(request)[0].decode(errors="replace")[:LONGEST_NAME], request.client and request.client.host
    return f"{name} at {address}" if name else str(address)


def _is_from_another_site(request: Request) -> bool:
    """A browser adds a remembered password for any page, but always says which page it is. Programs name none."""
    if site := request.headers.get("sec-fetch-site"):  # browsers send it only over TLS and to loopback
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    try:
        return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    except ValueError:
        return True


def _login(request: Request) -> tuple[bytes, bytes]:
    """Returns the user's name and the token, each empty if it was not given."""
    scheme, _, credentials = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return b"", credentials.strip()
    try:
        name, _, token = base64.b64decode(credentials if scheme.lower() == b"basic" else b"").partition(b":")
    except binascii.Error:
        return b"", b""
    return name, token
