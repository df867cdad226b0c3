"""`POST /v1/acknowledge` and `POST /v1/relearn`."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from edgebear.outputs.http.access import sender
from edgebear.outputs.http.bodies import StrictBody, as_json, described, parse, read
from edgebear.runtime.commands import CREW_COMMANDS
from edgebear.runtime.view import PlantView

MOST_BYTES = 10_000


class CommandRequest(StrictBody):
    sensor: str


def router(view: PlantView) -> APIRouter:
    routes = APIRouter()

    async def carry_out(name: str, request: Request) -> Response:
        sensor = parse(CommandRequest, await read(request, MOST_BYTES)).sensor
        if sensor not in (each.name for each in view.sensors()):
            raise HTTPException(404, "There is no such sensor. /v1/verdicts lists them.")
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

    return routes
