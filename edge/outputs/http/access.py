"""Who may ask."""

import hmac
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBasic, HTTPBasicCredentials, HTTPBearer

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")


def guard(token: str | None, host: str) -> Any:
    """A dependency for every route."""

    async def by_token(
        bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
        basic: Annotated[HTTPBasicCredentials | None, Depends(HTTPBasic(auto_error=False))],
    ) -> None:
        given = bearer.credentials if bearer else basic.password if basic else ""
        if not token or not hmac.compare_digest(given.encode(), token.encode()):
            detail = "Send the token as a bearer token, or as the password of any user."
            raise HTTPException(401, detail, {"WWW-Authenticate": 'Basic realm="edgebear"'})

    async def by_name(request: Request) -> None:
        # Any web page could otherwise point a name of its own at this machine, and read the answers.
        if request.url.hostname not in (host, *LOCAL_NAMES):
            raise HTTPException(421, "Without a token, this server answers only to localhost.")

    return Depends(by_token if token else by_name)
