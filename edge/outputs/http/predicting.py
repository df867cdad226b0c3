"""`POST /v1/predict`: a verdict on samples that a client sends."""

import asyncio
import json
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edgebear.dsp.quality import LARGEST_SAMPLE
from edgebear.errors import EdgebearError
from edgebear.inference.model import require_window
from edgebear.recording import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from edgebear.runtime.monitor import Monitor
from edgebear.runtime.view import PlantView
from edgebear.verdict import Verdict

MOST_BYTES, MOST_SAMPLES, LONGEST_S = 8_000_000, 300_000, 60
UPLOAD_S = 20
MOST_WAITING = 8


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    samples: list[Annotated[float, Field(gt=-LARGEST_SAMPLE, lt=LARGEST_SAMPLE)]] = Field(
        min_length=2, max_length=MOST_SAMPLES, fail_fast=True
    )
    rate_hz: float = Field(ge=LOWEST_RATE_HZ, le=HIGHEST_RATE_HZ)
    unit: Literal["g", "m/s2"] = "g"
    models: list[str] | None = Field(None, max_length=16, description="Of those that are served. All by default.")
    rpm: float | None = None
    bearing: Annotated[str, Field(max_length=100)] | int | None = None


def router(view: PlantView) -> APIRouter:
    routes, one_at_a_time, waiting = APIRouter(), asyncio.Lock(), 0
    body = {"required": True, "content": {"application/json": {"schema": PredictRequest.model_json_schema()}}}

    @routes.post("/v1/predict", openapi_extra={"requestBody": body}, responses={200: {"model": Verdict}})
    async def predict(request: Request) -> Response:
        """The last verdict of these samples alone. It has no baseline to judge by, and changes no sensor's state."""
        nonlocal waiting
        if waiting >= MOST_WAITING:
            raise HTTPException(429, "Too many predictions are waiting.", {"Retry-After": "1"})
        waiting += 1
        try:
            content = await asyncio.wait_for(_read(request), UPLOAD_S)
            async with one_at_a_time:  # so that clients cannot crowd out the sensors
                return as_json(await run_in_threadpool(_judge, content, view))
        except asyncio.TimeoutError as error:
            raise HTTPException(408, f"The body took over {UPLOAD_S} s to arrive.") from error
        finally:
            waiting -= 1

    return routes


def as_json(value: Any) -> Response:
    return Response(json.dumps(value, default=vars), media_type="application/json")


async def _read(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is over {MOST_BYTES:,} bytes. Send fewer samples.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    content = bytearray()
    while True:
        message = await request.receive()  # which gives an empty last part if the client leaves
        content += message.get("body", b"")
        if len(content) > MOST_BYTES:
            raise too_large
        if not message.get("more_body"):
            return bytes(content)


def _judge(content: bytes, view: PlantView) -> Verdict:
    try:
        signal = PredictRequest.model_validate_json(content)
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from error
    served, duration_s = {model.name: model for model in view.models}, len(signal.samples) / signal.rate_hz
    try:
        if duration_s > LONGEST_S:
            raise EdgebearError(f"The samples last over {LONGEST_S} s. Send fewer.")
        if set(signal.models or ()) - set(served):
            raise EdgebearError(f"Not all of those models are served. Choose from {', '.join(served)}.")
        models = [served[name] for name in dict.fromkeys(served if signal.models is None else signal.models)]
        require_window("The signal", models, duration_s)
        options = {"unit": signal.unit, "rpm": signal.rpm, "bearing": signal.bearing}
        monitor = Monitor(signal.rate_hz, name="request", models=models, **options)
    except EdgebearError as error:
        raise HTTPException(422, str(error)) from error
    with monitor:
        return [*monitor.push(np.array(signal.samples, np.float32)), *monitor.close()][-1]
