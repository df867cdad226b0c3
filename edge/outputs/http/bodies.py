"""Reads requests' JSON within limits of size and time, whatever type they state, and writes answers."""

import asyncio
import json
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError

UPLOAD_S = 20


class StrictBody(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


Body = TypeVar("Body", bound=StrictBody)


def described(model: type[StrictBody]) -> dict[str, Any]:
    """Returns what OpenAPI says of a route that takes this body."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": model.model_json_schema()}}}}


async def read(request: Request, most_bytes: int) -> bytes:
    try:
        return await asyncio.wait_for(_read(request, most_bytes), UPLOAD_S)
    except asyncio.TimeoutError as error:
        raise HTTPException(408, f"The body took over {UPLOAD_S} s to arrive.") from error


def parse(model: type[Body], content: bytes) -> Body:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from error


def as_json(value: Any) -> Response:
    return Response(json.dumps(value, default=vars), media_type="application/json")


async def _read(request: Request, most_bytes: int) -> bytes:
    too_large = HTTPException(413, f"The body is over {most_bytes:,} bytes. Send less.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    content = bytearray()
    while True:
        message = await request.receive()  # which gives an empty last part if the client leaves
        content += message.get("body", b"")
        if len(content) > most_bytes:
            raise too_large
        if not message.get("more_body"):
            return bytes(content)
