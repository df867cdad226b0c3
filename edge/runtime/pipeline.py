"""Takes frames to verdicts: it measures, infers, assesses and stores, in batches over channels and seconds."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import TypeAlias, TypeVar

from edgebear.arrays import Floats
from edgebear.dsp.libraries import in_whole_lanes
from edgebear.dsp.measuring import Measurement, measure, without_knock
from edgebear.errors import EdgebearError, first_line
from edgebear.health.evidence import Diagnosis
from edgebear.health.persistence import FEWEST_READINGS, readings_that_count
from edgebear.inference.model import Model
from edgebear.runtime.channel import Channel, Reading, Turn
from edgebear.runtime.diagnosing import Stretch, diagnose
from edgebear.runtime.framing import Frame
from edgebear.runtime.inferring import Prediction, predict
from edgebear.runtime.result import Result
from edgebear.storage.database import Database
from edgebear.storage.history import History

log = logging.getLogger(__name__)

MOST_MEASURED_VALUES = 1 << 20  # at once, which bounds the memory

Asked = TypeVar("Asked")
Given = TypeVar("Given")
Work: TypeAlias = tuple[Channel, Frame, Floats]
"""This is a channel with its own row of a frame."""


@dataclass(frozen=True)
class BackendFailure:
    since_s: float
    """It is on the monotonic clock."""
    reason: str


def utc_now() -> str:
    now = datetime.fromtimestamp(time.time(), timezone.utc)
    return now.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Pipeline:
    """Any number of sensors share one. Only one thread may call it."""

    def __init__(self, database: Database) -> None:
        self.database, self.history = database, History(database)
        self.failures: dict[str, BackendFailure] = {}
        """They are listed by model. The table is replaced whole, as other threads read it."""

    def process(self, work: Sequence[Work], utc: str, now_s: float, is_live: bool = False) -> list[Result]:
        """A back end that fails ends a replay, while a live sensor's levels and alarms do without it."""
        prepared = (
            (channel, channel.prepare(frame, samples, measured))
            for (channel, frame, samples), measured in zip(work, _measure(work), strict=True)
        )
        readings = [(channel, reading) for channel, reading in prepared if reading]
        models = list(dict.fromkeys(model for channel, _ in readings for model in channel.models))

        start_s = time.perf_counter()
        predictions: list[dict[str, Prediction]] = [{} for _ in readings]
        for model in models:
            for index, prediction in self._predict(model, readings, now_s, is_live).items():
                predictions[index][model.name] = prediction
        latency_ms = round(1000 * (time.perf_counter() - start_s), 3)

        backend, results = models[0].backend if models else "none", []
        turn = self._turn(utc, backend, latency_ms)
        diagnoses: dict[int, Diagnosis | None] = {}
        for index, (channel, reading) in enumerate(readings):
            if (is_wanted := channel.wants_look(reading)) and index not in diagnoses:
                wanted = _likely_looks({at: readings[at] for at in range(index, len(readings)) if at not in diagnoses})
                diagnoses |= dict.fromkeys(wanted) | self._diagnose(wanted, now_s, is_live)
                turn = self._turn(utc, backend, latency_ms)
            result = channel.conclude(reading, predictions[index], diagnoses[index] if is_wanted else None, turn)
            self.history.add(channel.key, result.verdict, channel.machine.state, result.recent, now_s)
            results.append(result)
        self.history.write_if_due(now_s)  # so an alarm is stored before anyone hears of it
        return results

    def _turn(self, utc: str, backend: str, latency_ms: float) -> Turn:
        failures = {name: failure.reason for name, failure in self.failures.items()}
        return Turn(utc, backend, latency_ms, failures, self.history.trouble)

    def _predict(
        self, model: Model, readings: Sequence[tuple[Channel, Reading]], now_s: float, is_live: bool
    ) -> dict[int, Prediction]:
        requests = {
            index: reading.windows[model.name]
            for index, (channel, reading) in enumerate(readings)
            if model.name in reading.windows and model in channel.models
        }
        return self._run(predict, model, requests, now_s, is_live)

    def _diagnose(
        self, readings: dict[int, tuple[Channel, Reading]], now_s: float, is_live: bool
    ) -> dict[int, Diagnosis]:
        by_model: dict[Model, dict[int, Stretch]] = defaultdict(dict)
        for index, (channel, reading) in readings.items():
            if reading.stretch:
                by_model[channel.sensor.diagnosing_model][index] = reading.stretch
        diagnoses: dict[int, Diagnosis] = {}
        for model, stretches in by_model.items():
            diagnoses |= self._run(diagnose, model, stretches, now_s, is_live)
        return diagnoses

    def _run(
        self,
        stage: Callable[[Model, list[Asked]], list[Given]],
        model: Model,
        requests: dict[int, Asked],
        now_s: float,
        is_live: bool,
    ) -> dict[int, Given]:
        if not requests:
            return {}
        try:
            answers = stage(model, list(requests.values()))
        except Exception as error:  # drivers and runtimes each have their own types
            reason = f"the {model.backend} back end fails on {model.name} ({first_line(error)})"
            if not is_live:
                raise EdgebearError(f"T{reason[1:]}. Run `edgebear doctor`.") from error
            if model.name not in self.failures:
                log.error(reason)
                self.failures = self.failures | {model.name: BackendFailure(now_s, reason)}
            return {}
        if model.name in self.failures:
            self.failures = {name: each for name, each in self.failures.items() if name != model.name}
        return dict(zip(requests, answers, strict=True))


def _likely_looks(readings: dict[int, tuple[Channel, Reading]]) -> dict[int, tuple[Channel, Reading]]:
    """Whether a look is wanted depends on the last one, so later ones join a batch on a forecast."""
    likely, resting = {}, set()
    for index, (channel, reading) in readings.items():
        if channel not in resting and channel.wants_look(reading):
            likely[index] = channel, reading
            if channel.is_resting:  # and so it is likely to rest again after this look
                resting.add(channel)
    return likely


def _measure(work: Sequence[Work]) -> list[Measurement | str]:
    alike: dict[tuple[float, int, tuple[int, int]], list[int]] = defaultdict(list)
    measured: dict[int, Measurement | str] = {}
    for index, (channel, frame, samples) in enumerate(work):
        if frame.flaw or not len(samples):
            measured[index] = frame.flaw or "there are no samples"
        else:
            alike[channel.machine.state.rate_hz or 0, len(samples), channel.octaves].append(index)
    for (rate_hz, length, octaves), indices in alike.items():
        step = in_whole_lanes(MOST_MEASURED_VALUES // length) if length <= MOST_MEASURED_VALUES else 1
        for batch in (indices[first : first + step] for first in range(0, len(indices), step)):
            for index, each in zip(batch, measure([work[index][2] for index in batch], rate_hz, octaves), strict=True):
                _, frame, samples = work[index]
                stands_alone = readings_that_count(frame.covers_s) < FEWEST_READINGS
                measured[index] = _without_knock(each, samples, rate_hz) if stands_alone else each
    return [measured[index] for index in range(len(work))]


def _without_knock(measured: Measurement | str, samples: Floats, rate_hz: float) -> Measurement | str:
    """Nothing can outvote a snapshot that stands alone, so a knock is taken out of the levels that are compared."""
    if isinstance(measured, str) or (calmer := without_knock(samples)) is None:
        return measured
    (again,) = measure([calmer], rate_hz)
    return measured if isinstance(again, str) else measured._replace(levels_db=again.levels_db)
