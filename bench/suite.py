"""Runs a benchmark's plan."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from edgebear.bench import footprint, power, sizes, timing
from edgebear.bench.entrants import Entrant, Running
from edgebear.bench.plan import PAPER_MODEL_OF, BenchPlan
from edgebear.bench.report import BenchReport, Row, Speedup, Timing
from edgebear.bench.subjects import Subject
from edgebear.errors import first_line
from edgebear.system import doctor

WHOLE_S = 0.6  # spent on each row at each batch size, and half as much on its features
DISTINCT_INPUTS = 4
PACE_S = 1.0  # as `run` gives verdicts


class Suite:
    def __init__(self, plan: BenchPlan, announce: Callable[[str], object] = lambda step: None) -> None:
        self._plan, self._announce = plan, announce
        self._rows = {
            each: Row(each.model, each.runner, each.precision, each.is_peer, each.on_gpu) for each in plan.entrants
        }
        self._running: dict[Entrant, Running] = {}

    def run(self, paced_windows: int = 0) -> BenchReport:
        for entrant in self._rows:
            self._start(entrant)
        for batch in self._plan.batches:
            self._time(batch)
        for entrant, running in self._running.items():
            self._measure_alone(entrant, running, paced_windows)
            if not entrant.is_peer:
                self._rows[entrant].speedups = list(self._speedups(entrant, running))
        self._announce("sizes")
        order = list(dict.fromkeys(row.model for row in self._rows.values()))
        rows = sorted(self._rows.values(), key=lambda row: (not row.on_gpu, order.index(row.model), row.is_peer))
        system, packages, plan = doctor.describe_system(), doctor.package_versions(), self._plan
        return BenchReport(system, packages, power.power_mode(), plan.threads, rows, sizes.of(plan), plan.unavailable)

    @contextmanager
    def _step(self, entrant: Entrant, step: str) -> Iterator[None]:
        """One row's failure, whichever library raises it, is reported and does not cost the others."""
        self._announce(f"{entrant.model} on {entrant.runner} {entrant.precision}: {step}")
        try:
            yield
        except Exception as error:
            self._rows[entrant].skipped.append(f"{step}: {first_line(error)}")

    def _start(self, entrant: Entrant) -> None:
        with self._step(entrant, "start"):
            _require_memory(entrant, 1)
            self._running[entrant] = entrant.start()
            self._rows[entrant].description = self._running[entrant].description

    def _time(self, batch: int) -> None:
        wholes, features = {}, {}
        for entrant, running in self._running.items():
            with self._step(entrant, f"batch {batch}"):
                _require_memory(entrant, batch)
                whole = timing.warm_up(_prediction(running, batch))
                features[entrant] = timing.warm_up(running.features_alone(running.subject.windows(batch)))
                wholes[entrant] = whole
        self._announce(f"timing batch {batch}")
        whole_times, feature_times = timing.take_turns(wholes, WHOLE_S), timing.take_turns(features, WHOLE_S / 2)
        for entrant, latency in whole_times.items():
            network_us = round(max(0.0, latency.p50_us - feature_times[entrant].p50_us), 1)
            windows_per_s = round(1e6 * batch / latency.p50_us)
            self._rows[entrant].timings[batch] = Timing(latency, feature_times[entrant], network_us, windows_per_s)

    def _measure_alone(self, entrant: Entrant, running: Running, paced_windows: int) -> None:
        row = self._rows[entrant]
        if paced_windows and not entrant.is_peer:
            with self._step(entrant, "real pace"):
                row.paced = timing.at_pace(_prediction(running, 1), paced_windows, PACE_S)
        if self._plan.full:
            with self._step(entrant, "power"):
                row.draw = power.measure_draw(_prediction(running, 1), partial(power.watts, entrant.on_gpu))
            with self._step(entrant, "memory"):
                _require_memory(entrant, 1)
                row.footprint = footprint.measure(entrant)

    def _speedups(self, entrant: Entrant, running: Running) -> Iterator[Speedup]:
        ours = self._rows[entrant].timings.get(1)
        paper_model = PAPER_MODEL_OF.get(running.subject.bundle.manifest.architecture.kind)
        for network in (entrant.model, paper_model):
            times_us = {
                f"{row.runner} {row.precision}": row.timings[1].whole.p50_us
                for row in self._rows.values()
                if row.is_peer and row.model == network and row.on_gpu == entrant.on_gpu and 1 in row.timings
            }
            if ours and network and times_us:
                peer = min(times_us, key=times_us.__getitem__)
                yield Speedup(round(times_us[peer] / ours.whole.p50_us, 2), peer, network)


def _prediction(running: Running, batch: int) -> Callable[[], object]:
    inputs = itertools.cycle(running.subject.windows(DISTINCT_INPUTS * batch).reshape(DISTINCT_INPUTS, batch, -1))
    return lambda: running.predict(next(inputs))


def _require_memory(entrant: Entrant, batch: int) -> None:
    """Our back ends split a batch into pieces that fit. A peer takes it whole."""
    needed_mb, free_mb = Subject.open(entrant.model).peer_memory_bytes(batch) / 1e6, footprint.available_mb()
    if entrant.is_peer and free_mb is not None and needed_mb > free_mb:
        raise MemoryError(f"it needs about {needed_mb:,.0f} MB, and {free_mb:,.0f} MB are free")
