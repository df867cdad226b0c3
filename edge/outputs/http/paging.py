"""Serves the routes of the status page: its files, and its charts as HTML figures."""

import time
from collections.abc import Iterable
from datetime import timezone, tzinfo
from importlib.resources import files
from typing import Annotated, Literal, TypeAlias

from dateutil import tz
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from edgebear.config.machine import MachineOptions
from edgebear.outputs.charts.drawing import Chart
from edgebear.outputs.http import charts
from edgebear.runtime.view import Latest, PlantView
from edgebear.storage.trends import DAY_S, HOUR_S

FILES = {
    **{f"/{name}": files(__package__) / "page" / name for name in ("page.js", "cards.js", "words.js", "page.css")},
    "/": files(__package__) / "page/index.html",
    "/charts.css": files("edgebear.outputs.charts") / "charts.css",
}
MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:", "X-Content-Type-Options": "nosniff"}
SPANS_S = {"hour": HOUR_S, "day": DAY_S, "week": 7 * DAY_S, "month": 31 * DAY_S, "year": 366 * DAY_S}

Span: TypeAlias = Literal["hour", "day", "week", "month", "year"]
ZoneName: TypeAlias = Annotated[str, Query(pattern=r"^[\w+:-]+(/[\w+-]+)*$", max_length=60)]


def router(view: PlantView) -> APIRouter:
    routes = APIRouter()

    def latest_of(sensor: str, channel: str) -> Latest | None:
        verdicts = ((each, each.result.verdict) for each in view.latest())
        return next((each for each, said in verdicts if (said.sensor, said.channel) == (sensor, channel)), None)

    @routes.get("/v1/charts", response_class=HTMLResponse)
    def charts_of_channel(sensor: str, channel: str, span: Span = "day", zone: ZoneName = "UTC") -> Response:
        """Returns a channel's trends, waterfall and latest spectra. `zone` takes a name such as Europe/Berlin."""
        if not (latest := latest_of(sensor, channel)):
            raise HTTPException(404, "There is no such sensor and channel. /v1/verdicts lists them.")
        now_s, span_s = time.time(), SPANS_S[span]
        trend = view.trend(sensor, channel, span_s, now_s)
        trends = charts.of_trend(trend, span_s, now_s, latest.every_s, _zone(zone))
        return _figures([*trends, *charts.of_latest(latest.result, _zone(zone))])

    @routes.get("/v1/alarms/{number}/charts", response_class=HTMLResponse)
    def charts_of_alarm(number: int) -> Response:
        """Returns the waveform of an alarm, and its spectra."""
        alarm = next((each for each in view.alarms() if each.id == number), None)
        if not alarm or not (path := view.waveform(alarm.waveform or "")):
            raise HTTPException(404, "No waveform of this alarm is kept.")
        latest = latest_of(alarm.sensor, alarm.channel)
        return _figures(charts.of_alarm(alarm, path, latest.result.machine if latest else MachineOptions()))

    def page(request: Request) -> Response:
        file = FILES[request.scope["path"]]
        return Response(file.read_bytes(), media_type=MEDIA_TYPES[file.name.rpartition(".")[2]], headers=HEADERS)

    for path in FILES:
        routes.get(path, include_in_schema=False)(page)
    return routes


def _zone(name: str) -> tzinfo:
    return tz.gettz(name) or timezone.utc


def _figures(drawn: Iterable[Chart]) -> Response:
    return HTMLResponse("".join(each.html() for each in drawn), headers=HEADERS)
