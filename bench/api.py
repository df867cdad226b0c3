"""Implements `edgebear bench` as a function."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edgebear.bench import comparison, monitoring
from edgebear.bench.plan import make_plan
from edgebear.bench.report import BenchReport
from edgebear.bench.suite import Suite
from edgebear.config.models import shipped_models
from edgebear.inference.bundle import Bundle


def bench_models(
    *models: str | Path,
    backend: str = "auto",
    precision: str | None = None,
    threads: int = 1,
    full: bool = False,
    monitor: bool = False,
    paced: int = 0,
    compare: str | Path | BenchReport | None = None,
    on_step: Callable[[str], object] = lambda step: None,
) -> BenchReport:
    """Times the models, or else all the shipped ones and the whole monitor, beside their peers.

    The arguments are the options of `edgebear bench`. `compare` is an earlier report, or the JSON file of one.
    """
    old = comparison.read_report(Path(compare)) if isinstance(compare, str | Path) else compare
    plan = make_plan(
        Bundle.open_all(models or ([] if monitor else shipped_models())), backend, precision, full, threads
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peers' libraries have much to say about themselves
        report = Suite(plan, on_step).run(paced)
        if monitor or not models:
            report = replace(report, monitor=monitoring.time_monitors(backend, precision, threads, full, on_step))
    return replace(report, comparison=comparison.compare(old, report)) if old else report
