"""Start-up time and peak memory, each measured in a fresh process that runs one entrant alone."""

import json
import re
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from edgebear.bench import power
from edgebear.bench.entrants import Entrant
from edgebear.system import hardware

CALLS = 5


@dataclass(frozen=True)
class Footprint:
    first_prediction_s: float
    host_mb: float | None
    gpu_mb: float | None


def measure(entrant: Entrant) -> Footprint:
    command = [sys.executable, "-m", __name__, json.dumps(asdict(entrant)), str(time.time())]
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


def _probe(entrant: Entrant, launched_at_s: float) -> Footprint:
    free_before_mb = _free_gpu_mb() if entrant.on_gpu else None
    running = entrant.start()
    window = running.subject.windows(1)
    running.predict(window)
    first_prediction_s = round(time.time() - launched_at_s, 2)
    for _ in range(CALLS):
        running.predict(window)
    gpu_mb = None if free_before_mb is None else round(free_before_mb - (_free_gpu_mb() or 0), 1)
    # Not `ru_maxrss`, which starts from the parent's.
    return Footprint(first_prediction_s, _megabytes("/proc/self/status", "VmHWM"), gpu_mb)


if __name__ == "__main__":
    print(json.dumps(asdict(_probe(Entrant(**json.loads(sys.argv[1])), float(sys.argv[2])))))
