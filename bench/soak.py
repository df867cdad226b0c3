"""Long runs of `edgebear run`: `python -m edgebear.bench.soak streams 400 600`, or `... week`."""

import itertools
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from sys import executable

import numpy as np
import requests
import typer
from prometheus_client.parser import text_string_to_metric_families

from edgebear.config.plant import Plant, Sensor
from edgebear.config.plant_file import to_toml
from edgebear.sources.simulation import Duty, Machine, Simulation

RATE_HZ, WRITES_PER_S, LOOP_S = 25_600, 10, 16
DAY_S, SPELL_S, RAMP_S, DAMAGED_S = 86_400, 600, 10, 300
SOUND_SPELLS = 18  # before the first damage, so that the baseline is of a healthy machine
SHAFTS_HZ = range(15, 31)  # whole turns in a second, so that a loop has no seam
RPM = 60 * SHAFTS_HZ[-1]

app = typer.Typer(add_completion=False)


@app.command()
def streams(count: int, seconds: int) -> None:
    """Feeds FIFOs in real time, as sensors that cannot wait, while a client polls. Then one stalls, and all stop."""
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as probe:
        port, paths = probe.getsockname()[1], [Path(scratch, f"s{number}") for number in range(count)]
        probe.close()
        for path in paths:
            os.mkfifo(path)
        sensors = [Sensor(str(path), rate=RATE_HZ, rpm=RPM, bearing="6205", learn="1m") for path in paths]
        with _running(Plant(sensors, http=port), Path(scratch)) as process:
            url = f"http://127.0.0.1:{port}"
            starting_s = _wait_until_served(url, process)
            pipes = [os.open(path, os.O_WRONLY) for path in paths]
            polls_ms, is_over = list[float](), threading.Event()
            threading.Thread(target=_poll, args=(url, polls_ms, is_over), daemon=True).start()
            start_cpu_s, refused = _cpu_s(process.pid), _feed(pipes, seconds)
            cores, rss_mb = (_cpu_s(process.pid) - start_cpu_s) / seconds, _rss_mb(process.pid)
            families = {each.name: each for each in text_string_to_metric_families(requests.get(f"{url}/metrics").text)}
            verdicts = requests.get(f"{url}/v1/verdicts").json()
            offsets_s = [verdict["offset_s"] for verdict in verdicts]
            is_over.set()
            stalled_s = time.monotonic()
            while requests.get(f"{url}/healthz").ok:
                time.sleep(0.05)
            stopping_s = time.monotonic()
            process.terminate()
            process.wait()
    figures = {
        "seconds to start": round(starting_s, 1),
        "samples refused by a full pipe": refused,
        "samples dropped": sum(sample.value for sample in families["edgebear_dropped_samples"].samples),
        "seconds behind at the end": seconds - min(offsets_s + [0] * (len(offsets_s) < count)),
        "statuses": sorted({verdict["status"] for verdict in verdicts}),
        "cores": round(cores, 2),
        "RSS, MB": rss_mb,
        "poll p50 and p99, ms": np.percentile(polls_ms, (50, 99)).round().tolist(),
        "seconds from a stall to sensor_fault": round(stopping_s - stalled_s, 1),
        "seconds from SIGTERM to exit": round(time.monotonic() - stopping_s, 1),
    }
    print(json.dumps(figures, indent=2))


@app.command()
def week(rate_hz: int = RATE_HZ, days: int = 7, state_limit: str = "8MB") -> None:
    """Replays a machine that changes its speed every ten minutes, and is damaged for five minutes of each hour."""
    speeds = f"{60 * SHAFTS_HZ[0]}-{60 * SHAFTS_HZ[-1]}"
    sensor, seconds = Sensor("-", rate=rate_hz, rpm=speeds, bearing="6205", learn="2h"), _changing_duty(rate_hz)
    with (
        tempfile.TemporaryDirectory() as scratch,
        _running(Plant([sensor], state_limit=state_limit), Path(scratch)) as process,
    ):
        assert process.stdin
        for day in range(1, days + 1):
            process.stdin.writelines(islice(seconds, DAY_S))
            state_mb = sum(path.stat().st_size for path in Path(scratch, "state").rglob("[!.]*")) / 1e6
            print(f"Day {day}: RSS {_rss_mb(process.pid)} MB, state {state_mb:.1f} MB", flush=True)


@contextmanager
def _running(plant: Plant, folder: Path) -> Iterator["subprocess.Popen[bytes]"]:
    (folder / "plant.toml").write_text(to_toml(plant))
    command = [executable, "-m", "edgebear.cli", "run", "--config", "plant.toml", "--state", "state", "--changes"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@cache
def _loop(rate_hz: int, damage: float, pieces_per_s: int, shaft_hz: int = SHAFTS_HZ[-1]) -> list[bytes]:
    simulation = Simulation(Machine(rpm=RPM), rate_hz, seed=0)
    samples_g = simulation.advance(LOOP_S * rate_hz, damage, Duty(60 * shaft_hz / RPM))
    return [piece.tobytes() for piece in np.split(samples_g, LOOP_S * pieces_per_s)]


def _changing_duty(rate_hz: int) -> Iterator[bytes]:
    """Yields seconds without end. The machine ramps to a random speed, and holds it for the rest of the spell."""
    random, ramping = np.random.default_rng(0), Simulation(Machine(rpm=RPM), rate_hz, seed=1)
    for spell in itertools.count():
        shaft_hz = int(random.choice(SHAFTS_HZ))
        ramp_g = ramping.advance(RAMP_S * rate_hz, 0, Duty(60 * shaft_hz / RPM))
        yield from (second_g.tobytes() for second_g in np.split(ramp_g, RAMP_S))
        damaged_s = DAMAGED_S if spell >= SOUND_SPELLS and spell % (3600 // SPELL_S) == 0 else 0
        yield from islice(cycle(_loop(rate_hz, 0.2, 1, shaft_hz)), damaged_s)
        yield from islice(cycle(_loop(rate_hz, 0, 1, shaft_hz)), SPELL_S - RAMP_S - damaged_s)


def _feed(pipes: list[int], seconds: int) -> int:
    """Returns how many samples found no room."""
    start_s, refused_bytes = time.monotonic(), 0
    for pipe in pipes:
        os.set_blocking(pipe, False)
    for step, piece in enumerate(islice(cycle(_loop(RATE_HZ, 0, WRITES_PER_S)), seconds * WRITES_PER_S), 1):
        time.sleep(max(0, start_s + step / WRITES_PER_S - time.monotonic()))
        for pipe in pipes:
            refused_bytes += len(piece)
            with suppress(BlockingIOError):
                refused_bytes -= os.write(pipe, piece)
    return refused_bytes // 4


def _wait_until_served(url: str, process: "subprocess.Popen[bytes]") -> float:
    start_s = time.monotonic()
    while process.poll() is None:
        with suppress(requests.ConnectionError):
            requests.get(f"{url}/healthz")
            return time.monotonic() - start_s
        time.sleep(0.1)
    raise typer.Exit(1)  # it has said why


def _poll(url: str, polls_ms: list[float], is_over: threading.Event) -> None:
    for path in cycle(("v1/verdicts", "metrics", "healthz", "v1/history", "v1/charts?sensor=s0&channel=1")):
        if is_over.wait(0.2):
            return
        with suppress(requests.ConnectionError):  # while it stops
            polls_ms.append(requests.get(f"{url}/{path}").elapsed.total_seconds() * 1000)


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _rss_mb(pid: int) -> float:
    return round(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6, 1)


if __name__ == "__main__":
    app()
