"""Defines the routes."""

from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from edgebear.errors import EdgebearError
from edgebear.outputs import advice
from edgebear.outputs.http import commanding, paging, predicting
from edgebear.outputs.http.access import guard
from edgebear.outputs.http.bodies import as_json
from edgebear.outputs.http.metrics import Metrics
from edgebear.runtime.view import Latest, PlantView
from edgebear.storage.alarms import AlarmRecord
from edgebear.storage.database import RowKind
from edgebear.verdict import Verdict

STALE_S = 10
MOST_ROWS = 2000


def make_app(view: PlantView, token: str | None, host: str) -> FastAPI:
    # FastAPI's own pages would load their scripts from the internet, and its description would skip the guard.
    app = FastAPI(title="edgebear", version=version("edgebear"), openapi_url=None, dependencies=[guard(token, host)])
    for part in (predicting, commanding, paging):
        app.include_router(part.router(view))
    metrics = Metrics(view)

    @app.get("/v1/verdicts", responses={200: {"model": list[Verdict]}})
    def verdicts() -> Response:
        """Returns each channel's latest verdict, with its age and what to do."""
        return as_json([*map(_listed, view.latest())])

    @app.get("/v1/history", responses={200: {"model": list[Verdict]}})
    def history(
        sensor: str | None = None,
        channel: str | None = None,
        changes: bool = False,
        events: bool = False,
        before: Annotated[int | None, Query(gt=0, lt=2**63)] = None,
        limit: Annotated[int, Query(gt=0, le=MOST_ROWS)] = 100,
    ) -> Response:
        """Returns the verdicts of each minute, change of status and event, the latest first. `before` takes an `id`."""
        kind = RowKind.EVENT if events else RowKind.CHANGE if changes else RowKind.ROUTINE
        return as_json(view.history(sensor, channel, kind, before, limit))

    @app.get("/v1/alarms", responses={200: {"model": list[AlarmRecord]}})
    def alarms(closed: Annotated[int, Query(ge=0)] = 100) -> Response:
        """Returns every alarm that stands or is unacknowledged, and up to `closed` of the others, the latest first."""
        listed = view.alarms()
        hidden = {each.id for each in [each for each in listed if not each.is_open][closed:]}
        shown = (each for each in listed if each.id not in hidden)
        return as_json([vars(each) | {"damage": advice.describe_findings(each.findings)} for each in shown])

    @app.get("/v1/waveforms/{name}", response_class=FileResponse)
    def waveform(name: str) -> Response:
        """Returns the WAV file that an alarm's row of history names."""
        if not (path := view.waveform(name)):
            raise HTTPException(404, "No such waveform is kept.")
        return FileResponse(path, media_type="audio/wav")

    @app.get("/healthz", responses={503: {"description": "With the `problems`."}})
    def healthz() -> Response:
        """Says whether edgebear and its sensors work. Machine alarms do not affect it."""
        problems = _problems(view)
        return JSONResponse({"ok": not problems, "problems": problems}, 503 if problems else 200)

    @app.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    app.get("/openapi.json", include_in_schema=False)(lambda: app.openapi())
    app.exception_handler(RequestValidationError)(_name_the_cause)
    app.exception_handler(EdgebearError)(lambda _, error: JSONResponse({"detail": str(error)}, 503))
    return app


def _listed(latest: Latest) -> dict[str, Any]:
    verdict = latest.result.verdict
    findings = [vars(each) for each in verdict.findings]
    return vars(verdict) | {
        "age_s": round(latest.age_s, 1),
        "stale": latest.is_stale,
        "needs_acknowledging": latest.needs_acknowledging,
        "damage": advice.describe_findings(findings),
        "action": advice.action(verdict.status, verdict.alarm.severity if verdict.alarm else None, findings),
    }


def _problems(view: PlantView) -> list[str]:
    problems = [each.reason for each in view.backend_failures.values()] + [*filter(None, [view.storage_trouble])]
    if view.last_turn_age_s > STALE_S:
        problems.append("the monitoring loop has stalled")
    for verdict in (each.result.verdict for each in view.latest()):
        if verdict.status == "sensor_fault" and verdict.reasons[0] not in problems:
            problems.append(f"{verdict.sensor} {verdict.channel}: {verdict.reasons[0]}")
    return problems


def _name_the_cause(_: Request, error: RequestValidationError) -> Response:
    """Describes the error in one line, and without the input, which may be huge or NaN."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:80] or "body"
    return JSONResponse({"detail": f"{place}: {first['msg']}"}, 422)
