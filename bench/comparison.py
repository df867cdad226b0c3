"""Finds what has changed between two benchmarks."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter

from edgebear.bench.report import BenchReport, Change, Comparison
from edgebear.errors import EdgebearError

MOST_BYTES = 10_000_000


def read_report(path: Path) -> BenchReport:
    with path.open("rb") as file:
        content = file.read(MOST_BYTES)
    try:
        return TypeAdapter(BenchReport).validate_python(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise EdgebearError(
            f"{path} is not a benchmark's report. Save one with: edgebear bench --json > FILE"
        ) from error


def compare(old: BenchReport, new: BenchReport) -> Comparison:
    """Matches rows by model, runner and precision. Where just one model has given way to another, they match too."""
    old_models, new_models = ({row.model for row in each.rows if not row.is_peer} for each in (old, new))
    gone, added = old_models - new_models, new_models - old_models
    renamed = dict(zip(gone, added, strict=True)) if len(gone) == len(added) == 1 else {}
    before = {(renamed.get(model, model), *rest): value for (model, *rest), value in _measures(old)}
    changes = [Change(*key, before[key], value) for key, value in _measures(new) if key in before]
    old_facts, new_facts = _facts(old), _facts(new)
    conditions = [
        f"{name} was {value}, and is {new_facts[name]}"
        for name, value in old_facts.items()
        if new_facts.get(name, value) != value
    ]
    conditions += [f"{model} stands in place of {was}" for was, model in renamed.items()]
    return Comparison(changes, conditions)


def _measures(report: BenchReport) -> Iterator[tuple[tuple[str, str, str], float]]:
    for row in report.rows:
        runner = f"{'' if row.is_peer else 'edgebear '}{row.runner} {row.precision}"
        for batch, timing in row.timings.items():
            if batch == 1:
                yield (row.model, runner, "p50, µs"), timing.whole.p50_us
                yield (row.model, runner, "p99, µs"), timing.whole.p99_us
            else:
                yield (row.model, runner, f"Windows a second, batch {batch}"), timing.windows_per_s
        if row.footprint and row.footprint.host_mb:
            yield (row.model, runner, "Host, MB"), row.footprint.host_mb
    for load in report.monitor:
        for runner, cost in load.costs.items():
            yield (f"Monitor: {load.name}", runner, "Channels in real time"), cost.channels_in_real_time
            if cost.footprint and cost.footprint.host_mb:
                yield (f"Monitor: {load.name}", runner, "Host, MB"), cost.footprint.host_mb
    for size in (each for each in report.sizes if not each.random_weights):
        for precision, count in size.onnx_bytes.items():
            yield (size.model, f"ONNX {precision}", "Size, KB"), count / 1000


def _facts(report: BenchReport) -> dict[str, str]:
    settings = {"Power mode": report.power_mode or "not known", "Threads": str(report.threads)}
    return report.system | report.packages | settings
