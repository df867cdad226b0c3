"""Serves `POST /v1/acknowledge`, `POST /v1/relearn` and `POST /v1/speed`."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from edgebear.config.machine import FASTEST_RPM
from edgebear.outputs.http.access import sender
from edgebear.outputs.http.bodies import StrictBody, as_json, described, parse, read
from edgebear.runtime.commands import CREW_COMMANDS, SetSpeed
from edgebear.runtime.view import PlantView

MOST_BYTES = 10_000


class CommandRequest(StrictBody):
    sensor: str


class SpeedRequest(CommandRequest):
    rpm: float = Field(ge=0, le=FASTEST_RPM)


def router(view: PlantView) -> APIRouter:
    routes = APIRouter()

    def known(sensor: str) -> str:
        if sensor not in (each.name for each in view.sensors()):
            raise HTTPException(404, "There is no such sensor. /v1/verdicts lists them.")
        return sensor

    async def carry_out(name: str, request: Request) -> Response:
        sensor = known(parse(CommandRequest, await read(request, MOST_BYTES)).sensor)
        await run_in_threadpool(view.carry_out, CREW_COMMANDS[name](sensor, sender(request)))
        return as_json({"sensor": sensor, "event": CREW_COMMANDS[name].event})

    @routes.post("/v1/acknowledge", openapi_extra=described(CommandRequest))
    async def acknowledge(request: Request) -> Response:
        """Marks a sensor's alarms as seen. It clears none of them."""
        return await carry_out("acknowledge", request)

    @routes.post("/v1/relearn", openapi_extra=described(CommandRequest))
    async def relearn(request: Request) -> Response:
        """Forgets one sensor's baseline and alarms, as after a repair. The other sensors carry on."""
        return await carry_out("relearn", request)

    @routes.post("/v1/speed", openapi_extra=described(SpeedRequest))
    async def speed(request: Request) -> Response:
        """Gives a machine's present speed, which is used for 10 s."""
        body = parse(SpeedRequest, await read(request, MOST_BYTES))
        await run_in_threadpool(view.carry_out, SetSpeed(known(body.sensor), body.rpm))
        return as_json({"sensor": body.sensor, "rpm": body.rpm})

    return routes
