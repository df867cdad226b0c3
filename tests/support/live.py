"""Real processes, pipes and sysfs trees, for the tests of live sensors."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
from helpers import vibration

from edgebear.runtime.loop import Loop
from edgebear.runtime.pipeline import Pipeline
from edgebear.runtime.view import PlantView
from edgebear.storage.database import Database

RATE_HZ = 12_000
SOUND, DAMAGED = (vibration(4, RATE_HZ, damage) for damage in (0, 0.2))
DIAGNOSING = ("--rate", RATE_HZ, "--rpm", 1797, "--bearing", 6205, "--model", "mtl-cnn-lite")
HANG_S = 60


def eventually(look):
    """What `look` gives, once that is true."""
    deadline_s = time.monotonic() + HANG_S
    while time.monotonic() < deadline_s:
        with contextlib.suppress(OSError):
            if found := look():
                return found
        time.sleep(0.05)
    raise TimeoutError(look)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Running:
    """`edgebear run`, in a process of its own."""

    def __init__(self, *arguments, program=("-m", "edgebear.cli"), reads=True, **environment):
        command = [sys.executable, *program, "run", "--json", "--backend", "onnxruntime", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment)
        self.verdicts, self._seen = [], 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        if reads:
            self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            if line.endswith(b"\n"):
                self.verdicts.append(json.loads(line))

    def until(self, status=None, test=lambda verdict: True):
        """The next verdict that has this status and passes this test."""

        def look():
            assert self.process.poll() is None or self._reader.is_alive() or self._seen < len(self.verdicts)
            while self._seen < len(self.verdicts):
                verdict, self._seen = self.verdicts[self._seen], self._seen + 1
                if status in (None, verdict["status"]) and test(verdict):
                    return verdict
            return None

        return eventually(look)

    def stop(self, ending="terminate"):
        getattr(self.process, ending)()
        status = self.process.wait(HANG_S)
        if self._reader.is_alive():
            self._reader.join()
        return status


class Writer:
    """Writes a signal over and over in real time, as a sensor would. It opens the FIFO again if its reader leaves."""

    def __init__(self, target, samples=SOUND, encode=lambda samples, first: samples.tobytes(), rate_hz=RATE_HZ):
        self.samples, self.is_stalled, self._encode, self._rate_hz = samples, False, encode, rate_hz
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(target,), daemon=True)
        self._thread.start()

    def _run(self, target):
        while not self._leaving.wait(0.05):
            with contextlib.suppress(OSError):
                descriptor = os.dup(target) if isinstance(target, int) else os.open(target, os.O_WRONLY | os.O_NONBLOCK)
                os.set_blocking(descriptor, True)
                with os.fdopen(descriptor, "wb") as stream:
                    self._write(stream)

    def _write(self, stream):
        start_s, count = time.monotonic(), self._rate_hz // 20
        for first in itertools.count(0, count):
            if self._leaving.wait(max(0, start_s + (first + count) / self._rate_hz - time.monotonic())):
                return
            if not self.is_stalled:
                stream.write(self._encode(self.samples.take(np.arange(first, first + count), mode="wrap"), first))
                stream.flush()

    def leave(self):
        self._leaving.set()
        self._thread.join(5)


def write_tree(folder, files):
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")


def read_tree(folder):
    return {str(path.relative_to(folder)): path.read_text().strip() for path in folder.rglob("*") if path.is_file()}


def iio_tree(name, channels, buffer="buffer0", elements="buffer0", **attributes):
    """Lays a device out in the test's sysfs, with a FIFO for its node. Returns its folder, and a link to the node."""
    sysfs = Path(os.environ["EDGEBEAR_SYSFS"])
    folder, node = sysfs / "bus/iio/devices/iio:device0", sysfs.parent / "iio:device0"
    files = {"name": name, f"{buffer}/enable": 0, f"{buffer}/length": 2, f"{buffer}/watermark": 1, **attributes}
    for index, (channel, kind) in enumerate(channels.items()):
        files |= {
            f"{elements}/in_{channel}_{key}": value for key, value in (("en", 0), ("index", index), ("type", kind))
        }
    write_tree(folder, files)
    (folder / "subsystem").symlink_to(sysfs / "bus/iio")
    os.mkfifo(node)
    (node.parent / "accel0").symlink_to(node)
    return folder, node.parent / "accel0"


def adxl382():
    return iio_tree(
        "adxl382",
        dict.fromkeys(("accel_x", "accel_y", "accel_z", "temp"), "be:s16/16>>0"),
        in_accel_scale=0.004903325,
        in_accel_sampling_frequency=16000,
        in_accel_sampling_frequency_available="16000 32000 64000",
    )


def empty_view():
    """What an output is given, of a plant with no sensors."""
    return PlantView(Loop([], Pipeline(Database(None))))
