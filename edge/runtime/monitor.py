"""The public way to monitor a machine from Python."""

import time
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgebear.config.plant import Plant, Sensor
from edgebear.config.plant_file import from_keywords
from edgebear.errors import EdgebearError
from edgebear.inference.model import Model
from edgebear.recording import MOST_CHANNELS, Block
from edgebear.runtime.commands import Acknowledge, Relearn, carry_out
from edgebear.runtime.pipeline import Pipeline, Work, utc_now
from edgebear.runtime.sensor import SensorMonitor
from edgebear.runtime.setup import RECORDINGS, SensorProfile, check, load_models, state_limit_bytes
from edgebear.storage.database import Database
from edgebear.system.allocation import keep_freed_memory
from edgebear.system.blas import ONE_BLAS_THREAD
from edgebear.verdict import Verdict

BATCH_READINGS = 32
# A Monitor is given its samples and returns its verdicts, so it has no device and no outputs.
OPTIONS = [
    each.name
    for each in (*fields(Sensor), *fields(Plant))
    if each.metadata
    and not each.metadata["option"].output
    and each.name not in ("device", "rate", "format", "interleaved", "baud", "seed")
] + ["shaft"]


class Monitor:
    """A Monitor judges one sensor's samples as they come, with the pipeline that `edgebear run` uses.

    It takes `run`'s options by their names, such as `unit="g"`, `rpm=1480`, `bearing="6309"`, `learn="24h"` and
    `state="pump7"`. `models` may hold names, folders, or models from `edgebear.load`. With `interval`, each push
    is one snapshot. Call it from one thread at a time.
    """

    def __init__(self, rate: float, **options: Any) -> None:
        given = options.pop("models", options.pop("model", None))
        given = [given] if isinstance(given, str | Path | Model) else given
        named = given and [str(each) for each in given if not isinstance(each, Model)]
        plant = from_keywords(options, OPTIONS, device="monitor", rate=rate, models=named)
        (setup,) = check(plant)
        self._signal, self._rate_hz = setup.signal, setup.signal.rate_of("the signal", None)
        models = [each for each in given or () if isinstance(each, Model)]
        if named or not any(each.bundle.manifest.gives_diagnosis for each in models):
            models = [*load_models(plant, [setup])[0], *models]
        state_name = setup.sensor.name or RECORDINGS
        profile = SensorProfile(setup.name, state_name, setup.machine, models, given is not None, setup.signal.scale)
        self._pipeline = Pipeline(Database(Path(plant.state) if plant.state else None, state_limit_bytes(plant)))
        self._sensor = SensorMonitor(profile, self._pipeline.database)
        self._rows, self._pushes, self._is_closed = 0, 0, False
        keep_freed_memory()
        self.notices: list[str] = []
        """These say what cannot be done with this signal, each once."""

    def push(self, samples: ArrayLike, rpm: float | None = None) -> list[Verdict]:
        """Takes one channel, or `[channels, samples]`, and returns a verdict for each second that they complete.

        `rpm` is the speed now, if the caller knows it.
        """
        self._require_open()
        rows = self._rows_of(samples)
        block = Block(self._signal.recording("the signal", {str(n): row for n, row in enumerate(rows, 1)}, None))
        if interval_s := self._signal.interval_s:
            first_sample, covers_s = (
                round(self._pushes * interval_s * self._rate_hz),
                max(interval_s, block.signal.duration_s),
            )
            block = replace(block, first_sample=first_sample, snapshot_covers_s=covers_s)
        if rpm is not None:
            self._sensor.send_speed(rpm, block.signal.duration_s)
        work = self._sensor.take(block)
        self._rows, self._pushes = len(rows), self._pushes + 1
        return self._judge(work)

    def acknowledge(self) -> None:
        """Marks the standing alarms as seen. It clears none of them."""
        self._require_open()
        carry_out(Acknowledge(self._sensor.profile.name), [self._sensor], self._pipeline, time.monotonic())

    def relearn(self) -> None:
        """Forgets the baseline and the alarms of the channels pushed so far, as after a repair."""
        self._require_open()
        carry_out(Relearn(self._sensor.profile.name), [self._sensor], self._pipeline, time.monotonic())

    def close(self) -> list[Verdict]:
        """Stores the state. It returns a last verdict where one is due, as for a signal of under a second."""
        if self._is_closed:
            return []
        self._is_closed = True
        try:
            verdicts = self._judge(self._sensor.finish())
            self._pipeline.history.write(tails=self._sensor.tails())
        finally:
            self._pipeline.database.close()
        return verdicts

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _judge(self, work: Sequence[Work]) -> list[Verdict]:
        verdicts = []
        for first in range(0, len(work), BATCH_READINGS):
            with ONE_BLAS_THREAD:
                results = self._pipeline.process(work[first : first + BATCH_READINGS], utc_now(), time.monotonic())
            for result in results:
                verdicts.append(result.verdict)
                for notice in result.notices:
                    if notice not in self.notices:
                        self.notices.append(notice)
        return verdicts

    def _rows_of(self, samples: ArrayLike) -> Any:
        try:
            rows = np.atleast_2d(samples)
        except ValueError as error:
            raise EdgebearError("The channels have different lengths. Push the same time of each.") from error
        if rows.dtype.kind not in "fiu":
            raise EdgebearError(f"The samples are of type {rows.dtype}. Push real numbers.")
        if rows.ndim > 2 or not 0 < len(rows) <= MOST_CHANNELS:
            raise EdgebearError(
                f"The samples are shaped {rows.shape}. Push one channel, or [channels, samples] with up to "
                f"{MOST_CHANNELS} channels."
            )
        if self._rows not in (0, len(rows)):
            raise EdgebearError(f"The first push had {self._rows} channel(s), and this one has {len(rows)}.")
        return rows

    def _require_open(self) -> None:
        if self._is_closed:
            raise EdgebearError("This Monitor is closed. Make a new one.")
