"""Writes an analysis as one HTML file, which loads nothing and runs no script."""

from datetime import datetime, timezone
from importlib.metadata import version
from importlib.resources import files
from itertools import count
from pathlib import Path

import jinja2

from edgebear.outputs import advice
from edgebear.outputs.report import figures, wording
from edgebear.outputs.report.analysis import Analysis

MOST_CHANGES = 40
HEAD_BYTES = 1000
URGENCY = ("danger", "warning", "sensor_fault", "learning", "ok", "stopped")


def render(analysis: Analysis) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string((files(__package__) / "report.html").read_text("utf-8")).render(
        analysis=analysis,
        channels=sorted(analysis.channels, key=lambda each: URGENCY.index(each.verdict.status)),
        style=(files("edgebear.outputs.charts") / "charts.css").read_text("utf-8"),
        made=f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC by edgebear {version('edgebear')}",
        charts=figures.charts,
        wording=wording,
        advice=advice,
        most_changes=MOST_CHANGES,
    )


def free_path(analysis: Analysis) -> Path:
    """Returns NAME.report.html, or NAME-2.report.html and so on if that is the report of another recording."""

    def is_free(path: Path) -> bool:
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            return analysis.fingerprint.encode() in file.read(HEAD_BYTES)

    paths = (Path(f"{Path(analysis.name).name}{f'-{number}' * (number > 1)}.report.html") for number in count(1))
    return next(filter(is_free, paths))
