"""A plant whose samples and clock a test supplies, with the real pipeline, history and view."""

import threading
import time
from contextlib import ExitStack, closing
from datetime import datetime, timezone
from types import SimpleNamespace

import numpy as np
from helpers import signal_of

from edgebear.config.machine import MachineOptions
from edgebear.config.plant import Sensor
from edgebear.recording import Block, Recording
from edgebear.runtime.intake import Intake
from edgebear.runtime.loop import Loop
from edgebear.runtime.pipeline import Pipeline
from edgebear.runtime.replaying import _shipped_network
from edgebear.runtime.sensor import SensorMonitor
from edgebear.runtime.setup import SensorProfile
from edgebear.runtime.view import PlantView
from edgebear.storage.database import Database

RATE_HZ = 8000
SIGNALS = {
    "ok": lambda seconds: signal_of(seconds),
    "warning": lambda seconds: signal_of(seconds, damage=0.02),
    "danger": lambda seconds: signal_of(seconds, damage=0.3),
    "stopped": lambda seconds: np.random.default_rng(0).normal(0, 0.001, seconds * RATE_HZ).astype(np.float32),
    "sensor_fault": lambda seconds: np.zeros(seconds * RATE_HZ, np.float32),
}


class BenchPlant(ExitStack):
    """Commands are carried out on a thread, as the loop would between its turns."""

    def __init__(self, names, folder=None, channels=("x",)):
        super().__init__()
        self._channels, self._lock, leaving = channels, threading.Lock(), threading.Event()
        database = self.enter_context(closing(Database(folder)))
        machine = MachineOptions.of(Sensor("bench", rpm=1797, bearing="6205", learn="4s"))
        self.sensors = {
            name: SensorMonitor(SensorProfile(name, name, machine, [_shipped_network()]), database, False)
            for name in names
        }
        self.sources = {
            name: SimpleNamespace(is_over=False, is_live=True, lost_samples=0, last_sample_s=0) for name in names
        }
        self.loop = Loop([Intake(self.sensors[name], self.sources[name], False) for name in names], Pipeline(database))
        self.view = PlantView(self.loop)
        thread = threading.Thread(target=self._take_commands, args=(leaving,))
        thread.start()
        for ending in (self.loop.store, thread.join, leaving.set):
            self.callback(ending)

    def output(self, kind, setting):
        return self.enter_context(closing(kind(setting, self.view)))

    def feed(self, name, signal, seconds=1, ago_s=0, snapshot_covers_s=None):
        """Gives a sensor some seconds of a signal, as if they had come so long ago. Returns the last verdict."""
        samples = np.tile(SIGNALS[signal](seconds), (len(self._channels), 1))
        block = Block(Recording(samples, RATE_HZ, self._channels), snapshot_covers_s=snapshot_covers_s)
        utc = datetime.fromtimestamp(time.time() - ago_s, timezone.utc).isoformat(timespec="milliseconds")
        with self._lock:
            work = self.sensors[name].take(block)
            results = self.loop.pipeline.process(work, utc.replace("+00:00", "Z"), time.monotonic(), True)
            for result in results:  # one that is not meant to be old stays fresh, however slow the test is
                self.loop.latest[name, result.verdict.channel] = result, time.monotonic() - (ago_s or -600)
        return results[-1].verdict

    def bring(self, name, *statuses, ago_s=0):
        """Takes a sensor through these statuses."""
        for status in statuses:
            assert any(self.feed(name, status, 4, ago_s).status == status for _ in range(30)), status

    def _take_commands(self, leaving):
        while not leaving.wait(0.02):
            with self._lock:
                self.loop.wait_until(time.monotonic() + 0.0005)
