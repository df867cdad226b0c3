"""Measures start-up time and peak memory, each measured in a fresh process that runs one entrant alone."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from edgebear.bench import power
from edgebear.bench.entrants import Entrant
from edgebear.system import hardware
from edgebear.system.allocation import keep_freed_memory

CALLS = 5


@dataclass(frozen=True)
class Footprint:
    first_prediction_s: float
    host_mb: float | None
    gpu_mb: float | None


class Probed(Protocol):
    @property
    def on_gpu(self) -> bool: ...

    def first_calls(self) -> Callable[[], object]:
        """Starts the entrant, and returns the call that makes it work."""


def measure(entrant: Entrant) -> Footprint:
    return in_fresh_process(__name__, asdict(entrant))


def in_fresh_process(module: str, entrant: dict[str, Any]) -> Footprint:
    """The module, when it is run, must call `answer` with the class that has these fields."""
    command = [sys.executable, "-m", module, json.dumps(entrant), str(time.time())]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(next(reversed(done.stderr.splitlines()), f"its process ended with {done.returncode}"))
    return Footprint(**json.loads(done.stdout.splitlines()[-1]))


def available_mb() -> float | None:
    return _megabytes("/proc/meminfo", "MemAvailable")


def _megabytes(path: str, key: str) -> float | None:
    found = re.search(rf"^{key}:\s*(\d+) kB", Path(path).read_text(), re.MULTILINE) if Path(path).exists() else None
    return round(int(found[1]) * 1024 / 1e6, 1) if found else None


def _free_gpu_mb() -> float | None:
    """A Jetson's GPU allocates from the system's memory, where only the whole system's count shows it."""
    if hardware.is_jetson():
        return available_mb()
    found = power.nvml()
    return found[0].nvmlDeviceGetMemoryInfo(found[1]).free / 1e6 if found else None


def _probe(entrant: Probed, launched_at_s: float) -> Footprint:
    free_before_mb = _free_gpu_mb() if entrant.on_gpu else None
    call = entrant.first_calls()
    call()
    first_prediction_s = round(time.time() - launched_at_s, 2)
    for _ in range(CALLS):
        call()
    gpu_mb = None if free_before_mb is None else round(free_before_mb - (_free_gpu_mb() or 0), 1)
    # Not `ru_maxrss`, which starts from the parent's.
    return Footprint(first_prediction_s, _megabytes("/proc/self/status", "VmHWM"), gpu_mb)


def answer(entrant_class: Callable[..., Probed]) -> None:
    keep_freed_memory()  # as the command line does
    print(json.dumps(asdict(_probe(entrant_class(**json.loads(sys.argv[1])), float(sys.argv[2])))))


if __name__ == "__main__":
    answer(Entrant)
