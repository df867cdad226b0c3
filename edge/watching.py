"""The loop that drives the monitors, and batches their windows through the models."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone

import numpy as np

from edgebear.arrays import Floats
from edgebear.errors import EdgebearError
from edgebear.manifest import Head
from edgebear.model import Model
from edgebear.monitor import Monitor, Reading
from edgebear.sources import Source
from edgebear.verdict import Answer, Verdict


def watch(source: Source, models: Sequence[Model]) -> Iterator[Verdict]:
    """Verdicts until the source ends."""
    quickest = min(models, key=lambda model: model.window_samples / model.rate_hz)
    window_s = quickest.window_samples / quickest.rate_hz
    too_short = EdgebearError(
        f"{source.name} is too short: {quickest.name} needs {window_s:.2f} s of unbroken signal. "
        "Give a longer recording, or another --model."
    )
    if source.duration_s is not None and source.duration_s < window_s:
        raise too_short

    answered = False
    for readings in _readings(source, models):
        for verdict in _judge(source.name, readings, models):
            answered = answered or any(verdict.models.values())
            yield verdict
    if not answered:
        raise too_short


def paced(verdicts: Iterator[Verdict], speed: float) -> Iterator[Verdict]:
    """Holds a replay back to `speed` times real time."""
    start_s = time.monotonic()
    for verdict in verdicts:
        time.sleep(max(0, start_s + verdict.offset_s / speed - time.monotonic()))
        yield verdict


def _readings(source: Source, models: Sequence[Model]) -> Iterator[list[Reading]]:
    monitors: dict[str, Monitor] = {}
    for block in source.blocks():
        for channel in block.signal.channels:
            if channel not in monitors:
                monitors[channel] = Monitor(channel, [model.bundle for model in models])
        yield [reading for channel in block.signal.channels for reading in monitors[channel].feed(block)]
    yield [reading for monitor in monitors.values() for reading in monitor.finish()]


def _judge(sensor: str, readings: list[Reading], models: Sequence[Model]) -> Iterator[Verdict]:
    start_s = time.perf_counter()
    by_model = {model.name: _answers(model, readings) for model in models}
    latency_ms = round(1000 * (time.perf_counter() - start_s), 3)
    now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    for index, reading in enumerate(readings):
        yield Verdict(
            sensor=sensor,
            channel=reading.channel,
            time=now,
            offset_s=reading.offset_s,
            reasons=reading.reasons,
            levels=reading.levels,
            models={name: answers[index] for name, answers in by_model.items()},
            backend=models[0].backend,
            latency_ms=latency_ms,
        )


def _answers(model: Model, readings: list[Reading]) -> list[Answer | None]:
    declined: Answer = {"familiar": False, **dict.fromkeys(head.name for head in model.heads)}
    answers = [dict(declined) if model.name in reading.unfit else None for reading in readings]
    ready = [index for index, reading in enumerate(readings) if model.name in reading.windows_g]
    if ready:
        outputs = model.predict(np.stack([readings[index].windows_g[model.name] for index in ready]))
        for row, index in enumerate(ready):
            answers[index] = {
                "familiar": None,
                **{head.name: _decode(head, outputs[head.name][row]) for head in model.heads},
            }
    return answers


def _decode(head: Head, output: Floats) -> str | float:
    return head.labels[output.argmax()] if head.labels else round(float(output), 4)
