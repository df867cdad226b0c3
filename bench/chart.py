"""Draws a report's latencies."""

from pathlib import Path

from matplotlib.figure import Figure

from edgebear.bench.report import BenchReport, Row

OUR_COLOUR, PEER_COLOUR = "#b45309", "#94a3b8"


def draw(report: BenchReport, path: Path) -> None:
    rows = [row for row in report.rows if 1 in row.timings]
    devices: dict[str, list[Row]] = {}
    for row in rows:
        title = (
            report.system["GPU"].partition(",")[0]
            if row.on_gpu
            else f"{report.system['CPU']}, threads: {report.threads}"
        )
        devices.setdefault(title, []).append(row)
    figure = Figure(figsize=(9, 0.24 * len(rows) + 1.2 * len(devices)), layout="constrained")
    heights = [len(each) for each in devices.values()]
    panels = figure.subplots(len(devices), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, shown) in zip(panels, devices.items(), strict=True):
        medians_us = [row.timings[1].whole.p50_us for row in shown]
        labels = [f"{row.model}: {'' if row.is_peer else 'edgebear on '}{row.runner} {row.precision}" for row in shown]
        bars = axes.barh(
            range(len(shown)), medians_us, color=[PEER_COLOUR if row.is_peer else OUR_COLOUR for row in shown]
        )
        axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8)
        axes.set_yticks(range(len(shown)), labels, fontsize=8, parse_math=False)
        axes.set(title=title, xscale="log", xlim=(10, 2 * max(medians_us)), ylim=(len(shown) - 0.4, -0.6))
        axes.set_xlabel("Median microseconds for one window, from samples to prediction (log scale)")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
