"""Serves `POST /v1/predict`: a verdict on samples that a client sends."""

import asyncio
from typing import Annotated, Literal, TypeAlias

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from edgebear.config.machine import MOST_BEARINGS
from edgebear.dsp.quality import LARGEST_SAMPLE
from edgebear.errors import EdgebearError
from edgebear.inference.model import require_window
from edgebear.outputs.http.bodies import StrictBody, as_json, described, parse, read
from edgebear.recording import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from edgebear.runtime.monitor import Monitor
from edgebear.runtime.view import PlantView
from edgebear.verdict import Verdict

MOST_BYTES, MOST_SAMPLES, LONGEST_S = 8_000_000, 300_000, 60
MOST_WAITING = 8

BearingName: TypeAlias = Annotated[str, Field(max_length=100)] | int


class PredictRequest(StrictBody):
    samples: list[Annotated[float, Field(gt=-LARGEST_SAMPLE, lt=LARGEST_SAMPLE)]] = Field(
        min_length=2, max_length=MOST_SAMPLES, fail_fast=True
    )
    rate_hz: float = Field(ge=LOWEST_RATE_HZ, le=HIGHEST_RATE_HZ)
    unit: Literal["g", "m/s2"] = "g"
    models: list[str] | None = Field(None, max_length=16, description="The served models to run. The default is all.")
    rpm: float | Annotated[str, Field(max_length=100)] | None = None
    bearing: BearingName | Annotated[list[BearingName], Field(max_length=MOST_BEARINGS)] | None = None


def router(view: PlantView) -> APIRouter:
    routes, one_at_a_time, waiting = APIRouter(), asyncio.Lock(), 0

    @routes.post("/v1/predict", openapi_extra=described(PredictRequest), responses={200: {"model": Verdict}})
    async def predict(request: Request) -> Response:
        """Returns the last verdict of these samples alone.

        It has no baseline to judge by, and changes no sensor's state.
        """
        nonlocal waiting
        if waiting >= MOST_WAITING:
            raise HTTPException(429, "Too many predictions are waiting.", {"Retry-After": "1"})
        waiting += 1
        try:
            content = await read(request, MOST_BYTES)
            async with one_at_a_time:  # so that clients cannot crowd out the sensors
                return as_json(await run_in_threadpool(_judge, content, view))
        finally:
            waiting -= 1

    return routes


def _judge(content: bytes, view: PlantView) -> Verdict:
    signal = parse(PredictRequest, content)
    served, duration_s = {model.name: model for model in view.models}, len(signal.samples) / signal.rate_hz
    try:
        if duration_s > LONGEST_S:
            raise EdgebearError(f"The samples last over {LONGEST_S} s. Send fewer.")
        if set(signal.models or ()) - set(served):
            raise EdgebearError(f"Not all of those models are served. Choose from {', '.join(served)}.")
        models = [served[name] for name in dict.fromkeys(served if signal.models is None else signal.models)]
        require_window("The signal", models, duration_s)
        options = {"unit": signal.unit, "rpm": signal.rpm, "bearing": signal.bearing}
        models += view.diagnosing_models[:1]  # or each request would load one anew
        monitor = Monitor(signal.rate_hz, name="request", models=models, **options)
    except EdgebearError as error:
        raise HTTPException(422, str(error)) from error
    with monitor:
        return [*monitor.push(np.array(signal.samples, np.float32)), *monitor.close()][-1]
