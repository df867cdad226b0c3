"""Defines a view that updates in place, for a terminal."""

from collections import defaultdict, deque

from rich.console import Group
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from edgebear.outputs.advice import CAVEAT
from edgebear.outputs.text_lines import describe_answer, describe_levels, describe_life
from edgebear.runtime.result import Result
from edgebear.verdict import Verdict

TREND_VERDICTS = 50
BARS = "▁▂▃▄▅▆▇█"
STYLES = {
    "learning": "blue",
    "ok": "green",
    "warning": "yellow",
    "danger": "red",
    "stopped": "bright_black",
    "sensor_fault": "magenta",
}


class LiveView:
    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], tuple[Verdict, tuple[float, ...]]] = {}
        self._rms_g: dict[tuple[str, str], deque[float]] = defaultdict(lambda: deque(maxlen=TREND_VERDICTS))
        # Drawn on Rich's timer, so that a fast replay does not wait for the terminal.
        self._live = Live(get_renderable=self._draw, refresh_per_second=10)

    def send(self, result: Result) -> None:
        verdict = result.verdict
        key = verdict.sensor, verdict.channel
        trend = self._rms_g[key]
        if verdict.levels.rms_g:
            trend.append(verdict.levels.rms_g)
        self._latest = self._latest | {key: (verdict, tuple(trend))}
        self._live.start()

    def close(self) -> None:
        self._live.stop()

    def _draw(self) -> Group:
        return Group(*(_panel(*each) for each in self._latest.values()), Text(CAVEAT, "dim"))


def _panel(verdict: Verdict, rms_g: tuple[float, ...]) -> Panel:
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="bold")
    style = STYLES[verdict.status]
    rows.add_row("Status", Text.assemble((f" {verdict.status.replace('_', ' ').upper()} ", f"bold reverse {style}")))
    for reason in verdict.reasons:
        rows.add_row("", Text(reason))
    if verdict.fault:
        rows.add_row("Damage", Text(verdict.fault.location.replace("_", " "), "bold"))
    if verdict.remaining_life:
        rows.add_row("Life left", describe_life(verdict.remaining_life))
    rows.add_row("Levels", describe_levels(verdict.levels))
    if rms_g:
        bars = "".join(BARS[int(value / max(rms_g) * (len(BARS) - 1))] for value in rms_g)
        rows.add_row("RMS trend", Text(bars, "cyan"))
    for name, answer in verdict.models.items():
        rows.add_row(Text(name), Text(describe_answer(answer)))
    sensor = "A simulated machine" if verdict.simulated else verdict.sensor
    title = Text(f"{sensor} · {verdict.channel} · {verdict.offset_s:,.0f} s")
    subtitle = f"{verdict.backend} · {verdict.latency_ms:.2f} ms"
    return Panel(rows, title=title, subtitle=subtitle, width=90, border_style=style)
