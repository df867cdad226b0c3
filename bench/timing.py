"""Times calls fairly: in short turns, so that a slow spell of the machine falls on all of them."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)

TURN_S = 0.02
WARM_UP_CALLS = 3  # torch.compile compiles, warms up and records on its first three
LEAST_TURNS = 3


@dataclass(frozen=True)
class Latency:
    p50_us: float
    p99_us: float
    calls: int

    @classmethod
    def of(cls, durations_s: list[float]) -> "Latency":
        p50_us, p99_us = 1e6 * np.percentile(durations_s, [50, 99])
        return cls(round(float(p50_us), 1), round(float(p99_us), 1), len(durations_s))


def warm_up(call: Callable[[], object]) -> Callable[[], object]:
    for _ in range(WARM_UP_CALLS):
        call()
    return call


def time_once(call: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    call()
    return time.perf_counter() - start_s


def take_turns(calls: Mapping[Key, Callable[[], object]], each_s: float) -> dict[Key, Latency]:
    """Gives each call about `each_s` in all."""
    durations_s: dict[Key, list[float]] = {key: [] for key in calls}
    for turn in range(max(LEAST_TURNS, round(each_s / TURN_S))):
        for key, call in calls.items():
            if turn >= LEAST_TURNS and sum(durations_s[key]) > 2 * each_s:
                continue
            # The others have emptied the caches. That matters little to a call that fills a turn.
            if (first_s := time_once(call)) > TURN_S:
                durations_s[key].append(first_s)
                continue
            end_s = time.perf_counter() + TURN_S
            while time.perf_counter() < end_s:
                durations_s[key].append(time_once(call))
    return {key: Latency.of(each) for key, each in durations_s.items()}


def at_pace(call: Callable[[], object], calls: int, interval_s: float) -> Latency:
    """Times calls with idle time before each, in which a GPU clocks down and caches go cold."""
    durations_s = []
    for _ in range(calls):
        time.sleep(interval_s)
        durations_s.append(time_once(call))
    return Latency.of(durations_s)
