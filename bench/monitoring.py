"""Times the whole monitor, from samples to verdicts, beside a peer that must give the same verdicts."""

import itertools
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Protocol

import numpy as np
import scipy.fft

from edgebear.arrays import Floats
from edgebear.bench import footprint, peers, power
from edgebear.bench.report import MonitorCost, MonitorRow
from edgebear.errors import EdgebearError, first_line
from edgebear.inference import backends
from edgebear.recording import MOST_CHANNELS
from edgebear.runtime.monitor import Monitor
from edgebear.sources.simulation import Machine, Simulation
from edgebear.verdict import Verdict

RATE_HZ = 25_600
LEARN_S, SETTLING_S, TIMED_S, TURN_S = 16, 16, 64, 8  # of signal
CHANNELS_APART_SAMPLES = 401
DAMAGE_OF = {"healthy": 0.0, "damaged": 0.05}
QUICK_LOADS = (("healthy", 1), ("healthy", 16), ("damaged", 1))
FULL_LOADS = tuple(itertools.product(DAMAGE_OF, (1, 16, 256)))


class Judge(Protocol):
    def push(self, samples_g: Floats, /) -> list[Verdict]: ...

    def close(self) -> object: ...


@dataclass(frozen=True)
class MonitorEntrant:
    """This is the public `Monitor` on one back end, or a peer, with the channels of one machine."""

    machine: str
    channels: int
    runner: str
    precision: str | None
    threads: int

    @property
    def on_gpu(self) -> bool:
        return peers.runs_on_gpu(self.runner)

    def start(self) -> Judge:
        machine = {"rpm": Machine.rpm, "bearing": "6205", "learn": f"{LEARN_S}s"}
        if self.runner not in peers.PEERS:
            return Monitor(
                RATE_HZ, unit="g", backend=self.runner, precision=self.precision, threads=self.threads, **machine
            )
        from edgebear.bench.peers.plain_monitor import PlainMonitor

        return PlainMonitor(self.runner, RATE_HZ, self.threads, **machine)

    def seconds(self) -> Iterator[Floats]:
        """Each channel hears the machine a little later than the last. Damage begins once the baseline is learned."""
        later = range(LEARN_S, LEARN_S + SETTLING_S + TIMED_S)
        for second in itertools.chain(range(LEARN_S), itertools.cycle(later)):
            signal_g = _signal_g(DAMAGE_OF[self.machine] if second >= LEARN_S else 0.0, later.stop)
            starts = np.lib.stride_tricks.sliding_window_view(signal_g[second * RATE_HZ :], RATE_HZ)
            yield starts[::CHANNELS_APART_SAMPLES][: self.channels].copy()

    def first_calls(self) -> Callable[[], object]:
        """Returns a call that pushes enough seconds to fill a stretch, for the measurement of memory."""
        judge, seconds = self.start(), self.seconds()
        return lambda: [judge.push(each) for each in itertools.islice(seconds, LEARN_S // footprint.CALLS + 1)]


def time_monitors(
    backend: str, precision: str | None, threads: int, full: bool, announce: Callable[[str], object]
) -> list[MonitorRow]:
    """`auto` takes the back end that `run` would."""
    runner = backends.choose(backend, precision)[0]
    peer = "cupy+torch" if peers.runs_on_gpu(runner) else "scipy+onnxruntime"
    rows = []
    for machine, channels in FULL_LOADS if full else QUICK_LOADS:
        announce(f"the whole monitor: {channels} channel(s) of a {machine} machine")
        row = MonitorRow(machine, channels, runner, peer, peers.runs_on_gpu(runner))
        with _noting_failure(row):
            _time_row(row, MonitorEntrant(machine, channels, runner, precision, threads), full)
        rows.append(row)
    return rows


class _Runner:
    """It feeds one entrant, and keeps its times and what it said. Making the samples is not timed."""

    def __init__(self, entrant: MonitorEntrant, stack: ExitStack) -> None:
        self.entrant, self.judge, self._seconds = entrant, entrant.start(), entrant.seconds()
        self.said: list[tuple[str, ...]] = []
        self.cpu_s = self.wall_s = 0.0
        stack.callback(self.judge.close)
        self.push(LEARN_S + SETTLING_S)
        self.cpu_s = self.wall_s = 0.0

    def push(self, seconds: int) -> None:
        for samples_g in itertools.islice(self._seconds, seconds):
            cpu_s, wall_s = time.process_time(), time.perf_counter()
            verdicts = self.judge.push(samples_g)
            self.cpu_s += time.process_time() - cpu_s
            self.wall_s += time.perf_counter() - wall_s
            self.said += [(each.status, *(finding.kind for finding in each.findings)) for each in verdicts]

    def cost(self, transform_s: float) -> MonitorCost:
        cpu_s, wall_s = (each / TIMED_S / self.entrant.channels for each in (self.cpu_s, self.wall_s))
        channels = round(1 / (wall_s if self.entrant.on_gpu else cpu_s), 1)
        return MonitorCost(round(1e6 * cpu_s, 1), round(1e6 * wall_s, 1), channels, round(cpu_s / transform_s, 2))


@contextmanager
def _noting_failure(row: MonitorRow) -> Iterator[None]:
    """A failure, whichever library raises it, is reported and does not cost the other rows."""
    try:
        yield
    except Exception as error:
        row.skipped.append(first_line(error))


def _time_row(row: MonitorRow, entrant: MonitorEntrant, full: bool) -> None:
    with ExitStack() as stack:
        runners = [ours := _Runner(entrant, stack)]
        with _noting_failure(row):
            if reason := peers.why_unavailable(row.peer):
                raise EdgebearError(reason)
            runners.append(_Runner(replace(entrant, runner=row.peer), stack))
        transform_s = _take_turns(runners)
        row.verdict, row.rfft_us = " ".join(ours.said[-1]), round(1e6 * transform_s, 1)
        row.ours = ours.cost(transform_s)
        for peer in runners[1:]:
            if differing := sum(own != other for own, other in itertools.zip_longest(ours.said, peer.said)):
                row.skipped.append(f"{row.peer} differs in {differing:,} of {len(ours.said):,} verdicts")
            else:
                row.peers = peer.cost(transform_s)
                row.speedup = round(row.ours.channels_in_real_time / row.peers.channels_in_real_time, 2)
        for runner, cost in zip(runners if full else (), row.costs.values(), strict=False):
            if draw := power.measure_draw(partial(runner.push, 1), partial(power.watts, row.on_gpu)):
                cost.watts = draw.watts
                cost.millijoules = round(draw.watts * cost.wall_us / 1000, 3)
            cost.footprint = footprint.in_fresh_process(__name__, asdict(runner.entrant))


def _take_turns(runners: list[_Runner]) -> float:
    """Times the runners, and between their turns one FFT of a second, whose CPU time it returns."""
    transforms_s, transform = [], partial(scipy.fft.rfft, next(runners[0].entrant.seconds())[0])
    for _, runner in itertools.product(range(TIMED_S // TURN_S), runners):
        runner.push(TURN_S)
        transforms_s.append(min(timeit.repeat(transform, timer=time.thread_time, number=10, repeat=3)) / 10)
    return statistics.median(transforms_s)


@cache
def _signal_g(damage: float, seconds: int) -> Floats:
    simulation, spare_s = Simulation(Machine(), RATE_HZ, seed=0), MOST_CHANNELS * CHANNELS_APART_SAMPLES // RATE_HZ + 1
    signal_g = np.empty((seconds + spare_s, RATE_HZ), np.float32)
    for second_g in signal_g:
        second_g[:] = simulation.advance(RATE_HZ, damage)
    return signal_g.ravel()


if __name__ == "__main__":
    footprint.answer(MonitorEntrant)
