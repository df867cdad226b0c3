"""Shows a benchmark's report as tables."""

from collections.abc import Callable

from rich.table import Table

from edgebear.bench.report import BenchReport, Comparison, MonitorCost, MonitorRow, Row
from edgebear.cli import display
from edgebear.inference.bundle import PRECISIONS


def show(report: BenchReport) -> None:
    console = display.console()
    facts = report.system | {"Power mode": report.power_mode or "not known", "Threads": str(report.threads)}
    console.print("; ".join(f"{name}: {value}" for name, value in facts.items()), end="\n\n")
    for on_gpu, device in ((True, "GPU"), (False, "CPU")):
        rows = [row for row in report.rows if row.on_gpu == on_gpu and 1 in row.timings]
        if rows:
            console.print(_latencies(device, rows))
        if any(len(row.timings) > 1 for row in rows):
            console.print(_throughput(device, rows))
        if any(row.footprint for row in rows):
            console.print(_footprints(device, rows))
    if any(row.ours for row in report.monitor):
        console.print(_monitor(report.monitor))
    if any(row.ours and row.ours.footprint for row in report.monitor):
        console.print(_monitor_footprints(report.monitor))
    if report.sizes:
        console.print(_sizes(report))
    for load in report.monitor:
        for reason in load.skipped:
            console.print(f"Not run: the whole monitor ({load.name}): {reason}")
    for row in report.rows:
        for reason in row.skipped:
            console.print(f"Not run: {row.model} on {row.runner} {row.precision}, {reason}")
    for reason in report.unavailable.values():
        console.print(f"Not run: {reason}")
    if report.comparison:
        console.print(_changes(report.comparison))


def _changes(comparison: Comparison) -> Table:
    caption = "; ".join(comparison.conditions) if comparison.changes else "The two reports have no row in common."
    table = display.table(
        "Since the earlier report",
        "Model",
        "Runner",
        "Measure",
        "Before",
        "Now",
        "Change",
        text_columns=3,
        caption=caption,
    )
    for each in comparison.changes:
        change = f"{each.now / each.before - 1:+.0%}" if each.before else "-"
        table.add_row(each.model, each.runner, each.measure, _number(each.before), _number(each.now), change)
    return table


def _number(value: float | None, decimals: int = 0) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"


def _by_model(title: str, rows: list[Row], columns: dict[str, Callable[[Row], str]], caption: str) -> Table:
    table = display.table(title, "Model and runner", *columns, caption=caption)
    for index, row in enumerate(rows):
        if not index or rows[index - 1].model != row.model:
            table.add_row(row.model, style="bold")
        runner = f"  {'' if row.is_peer else 'edgebear '}{row.runner} {row.precision}"
        table.add_row(runner, *(cell(row) for cell in columns.values()), style="dim" if row.is_peer else None)
    return table


def _latencies(device: str, rows: list[Row]) -> Table:
    columns: dict[str, Callable[[Row], str]] = {
        "p50": lambda row: _number(row.timings[1].whole.p50_us),
        "p99": lambda row: _number(row.timings[1].whole.p99_us),
        "Features": lambda row: _number(row.timings[1].features.p50_us),
        "Network": lambda row: _number(row.timings[1].network_us),
        "Speed-up": lambda row: " ".join(
            f"{each.ratio:.1f}x{'*' * (each.network != row.model)}" for each in row.speedups
        ),
    }
    if any(row.paced for row in rows):
        columns["Paced p50"] = lambda row: _number(row.paced.p50_us if row.paced else None)
    caption = "Speed-ups are over the fastest peer with the same network. * A different network: the paper's."
    return _by_model(f"{device}: microseconds for one window, host memory to host memory", rows, columns, caption)


def _throughput(device: str, rows: list[Row]) -> Table:
    batches = sorted({batch for row in rows for batch in row.timings})

    def rate(batch: int) -> Callable[[Row], str]:
        return lambda row: _number(row.timings[batch].windows_per_s if batch in row.timings else None)

    def features(row: Row) -> str:
        return _number(row.timings[batches[-1]].features.p50_us if batches[-1] in row.timings else None)

    columns = {f"Batch {batch}": rate(batch) for batch in batches} | {"Features": features}
    caption = f"Features: microseconds for a batch of {batches[-1]} that is already on the device."
    return _by_model(f"{device}: windows a second", rows, columns, caption)


def _footprints(device: str, rows: list[Row]) -> Table:
    columns: dict[str, Callable[[Row], str]] = {
        "Start, s": lambda row: _number(row.footprint.first_prediction_s if row.footprint else None, 2),
        "Host, MB": lambda row: _number(row.footprint.host_mb if row.footprint else None),
        "GPU, MB": lambda row: _number(row.footprint.gpu_mb if row.footprint else None),
        "W": lambda row: _number(row.draw.watts if row.draw else None, 1),
        "mJ/window": lambda row: _number(row.draw.millijoules_per_window if row.draw else None, 2),
    }
    caption = "Start is the time to the first prediction. It and peak memory are each from a process of their own."
    return _by_model(f"{device}: start-up, memory and power", rows, columns, caption)


def _by_load(
    title: str, rows: list[MonitorRow], columns: dict[str, Callable[[MonitorRow, MonitorCost], str]], caption: str
) -> Table:
    table = display.table(title, "Machine and runner", *columns, caption=caption)
    for row in (each for each in rows if each.ours):
        table.add_row(row.name, style="bold")
        for runner, cost in row.costs.items():
            cells = (cell(row, cost) for cell in columns.values())
            table.add_row(f"  {runner}", *cells, style=None if cost is row.ours else "dim")
    return table


def _monitor(rows: list[MonitorRow]) -> Table:
    device = "GPU" if rows[0].on_gpu else "core"
    columns: dict[str, Callable[[MonitorRow, MonitorCost], str]] = {
        "Channels": lambda _, cost: _number(cost.channels_in_real_time),
        "CPU, µs": lambda _, cost: _number(cost.cpu_us),
        "Wall, µs": lambda _, cost: _number(cost.wall_us),
        "FFTs": lambda _, cost: _number(cost.transforms, 1),
        "Speed-up": lambda row, cost: f"{row.speedup:.1f}x" if row.speedup and cost is row.ours else "",
    }
    caption = (
        f"Channels are those that one {device} can follow in real time. Times are for one second of one channel, and "
        "FFTs is the CPU time over that of one FFT of that second. A peer is shown only if it gave the same verdicts."
    )
    return _by_load("The whole monitor at 25.6 kHz, from samples to verdicts", rows, columns, caption)


def _monitor_footprints(rows: list[MonitorRow]) -> Table:
    columns: dict[str, Callable[[MonitorRow, MonitorCost], str]] = {
        "Host, MB": lambda _, cost: _number(cost.footprint.host_mb if cost.footprint else None),
        "GPU, MB": lambda _, cost: _number(cost.footprint.gpu_mb if cost.footprint else None),
        "W": lambda _, cost: _number(cost.watts, 1),
        "mJ": lambda _, cost: _number(cost.millijoules, 2),
    }
    caption = "Peak memory is from a process of its own. The energy is for one second of one channel."
    return _by_load("The whole monitor's memory and power", rows, columns, caption)


def _sizes(report: BenchReport) -> Table:
    columns = [f"{kind}\n{precision}" for kind in ("ONNX", "Engine") for precision in PRECISIONS]
    caption = "† A rival of GMM-Net, with random weights. Its size is that of the weights alone."
    has_rivals = any(size.random_weights for size in report.sizes)
    table = display.table("Sizes in KB", "Model", "Parameters", *columns, caption=caption if has_rivals else None)
    for size in report.sizes:
        counts = [
            by_precision.get(each) for by_precision in (size.onnx_bytes, size.engine_bytes) for each in PRECISIONS
        ]
        kilobytes = [_number(count and count / 1000) for count in counts]
        table.add_row(size.model + " †" * size.random_weights, f"{size.parameters:,}", *kilobytes)
    return table
