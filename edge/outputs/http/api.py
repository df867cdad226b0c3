"""The routes."""

from importlib.metadata import version
from importlib.resources import files
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from edgebear.errors import EdgebearError
from edgebear.outputs.http import charts, predicting
from edgebear.outputs.http.access import guard
from edgebear.outputs.http.metrics import Metrics
from edgebear.runtime.view import PlantView
from edgebear.storage.database import RowKind
from edgebear.verdict import Verdict

STALE_S = 10
MOST_ROWS = 2000
PAGE = {
    "/": files(__package__) / "page/index.html",
    "/page.js": files(__package__) / "page/page.js",
    "/page.css": files(__package__) / "page/page.css",
    "/charts.css": files("edgebear.outputs.charts") / "charts.css",
}
MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:", "X-Content-Type-Options": "nosniff"}


def make_app(view: PlantView, token: str | None, host: str) -> FastAPI:
    # FastAPI's own pages would load their scripts from the internet, and its description would skip the guard.
    app = FastAPI(title="edgebear", version=version("edgebear"), openapi_url=None, dependencies=[guard(token, host)])
    app.include_router(predicting.router(view))
    metrics = Metrics(view)

    @app.get("/v1/verdicts", responses={200: {"model": list[Verdict]}})
    def verdicts() -> Response:
        """Each channel's latest verdict, with its `age_s`."""
        return predicting.as_json(
            [vars(each.result.verdict) | {"age_s": round(each.age_s, 1)} for each in view.latest()]
        )

    @app.get("/v1/history", responses={200: {"model": list[Verdict]}})
    def history(
        sensor: str | None = None,
        channel: str | None = None,
        changes: bool = False,
        before: Annotated[int | None, Query(gt=0, lt=2**63)] = None,
        limit: Annotated[int, Query(gt=0, le=MOST_ROWS)] = 100,
    ) -> Response:
        """A verdict from each minute and at each change of status, the latest first. `before` takes an `id`."""
        least = RowKind.CHANGE if changes else RowKind.ROUTINE
        return predicting.as_json(view.history(sensor, channel, least, before, limit))

    @app.get("/v1/charts", response_class=HTMLResponse)
    def chart(sensor: str, channel: str) -> Response:
        """What the status page shows: the trend, the spectrum and the envelope spectrum, as HTML figures."""
        results = {(each.result.verdict.sensor, each.result.verdict.channel): each.result for each in view.latest()}
        if not (result := results.get((sensor, channel))):
            raise HTTPException(404, "There is no such sensor and channel. /v1/verdicts lists them.")
        history = view.history(sensor, channel, RowKind.ROUTINE, None, charts.TREND_ROWS)
        return HTMLResponse("".join(each.html() for each in charts.of(result, history)), headers=PAGE_HEADERS)

    @app.get("/v1/waveforms/{name}", response_class=FileResponse)
    def waveform(name: str) -> Response:
        """The WAV file that an alarm's row of history names."""
        if not (path := view.waveform(name)):
            raise HTTPException(404, "No such waveform is kept.")
        return FileResponse(path, media_type="audio/wav")

    @app.get("/healthz", responses={503: {"description": "With the `problems`."}})
    def healthz() -> Response:
        """Whether edgebear and its sensors work. Machine alarms do not affect it."""
        problems = _problems(view)
        return JSONResponse({"ok": not problems, "problems": problems}, 503 if problems else 200)

    @app.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    def page(request: Request) -> Response:
        file = PAGE[request.scope["path"]]
        return Response(file.read_bytes(), media_type=MEDIA_TYPES[file.name.rpartition(".")[2]], headers=PAGE_HEADERS)

    for path in PAGE:
        app.get(path, include_in_schema=False)(page)
    app.get("/openapi.json", include_in_schema=False)(lambda: app.openapi())
    app.exception_handler(RequestValidationError)(_name_the_cause)
    app.exception_handler(EdgebearError)(lambda _, error: JSONResponse({"detail": str(error)}, 503))
    return app


def _problems(view: PlantView) -> list[str]:
    problems = [each.reason for each in view.backend_failures.values()] + [*filter(None, [view.storage_trouble])]
    if view.last_turn_age_s > STALE_S:
        problems.append("the monitoring loop has stalled")
    for verdict in (each.result.verdict for each in view.latest()):
        if verdict.status == "sensor_fault" and verdict.reasons[0] not in problems:
            problems.append(f"{verdict.sensor} {verdict.channel}: {verdict.reasons[0]}")
    return problems


def _name_the_cause(_: Request, error: RequestValidationError) -> Response:
    """In one line, and without the input, which may be huge or NaN."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:80] or "body"
    return JSONResponse({"detail": f"{place}: {first['msg']}"}, 422)
