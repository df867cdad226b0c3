"""What `edgebear run` does: sets up a plant's sensors, state and outputs, and sends each verdict on."""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from edgebear.config.bearings import parse_bearing
from edgebear.config.machine import LEARN_S, MachineOptions
from edgebear.config.models import DEFAULT_MODELS, DEMO, shipped_models
from edgebear.config.plant import Plant, Sensor, parse_duration_s, parse_size_bytes
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.inference.bundle import Bundle
from edgebear.inference.model import Model, load_all, require_window
from edgebear.outputs import Output, open_output
from edgebear.outputs.printer import Printer
from edgebear.readers import FORMATS
from edgebear.runtime.post import Post
from edgebear.runtime.watching import Watcher
from edgebear.sources import LiveSource, Source, open_source
from edgebear.sources.acquisition import Feed, LiveFeed
from edgebear.storage.database import LEAST_LIMIT_BYTES, LIMIT_BYTES, State
from edgebear.verdict import Verdict

log = logging.getLogger(__name__)

REPLAY_LEARN_SHARE, LEAST_REPLAY_LEARN_S = 0.1, 600
SHORT_SERIES_SHARE = 0.25  # a few snapshots may span months, whatever --interval says
REPLAY_BLOCKS = 16  # of a lone source in each turn, so that the networks get batches
RECORDINGS = "recordings"  # in the state, so that one file carries on from the last whatever its name


@dataclass(frozen=True)
class Setup:
    """One sensor's settings, checked."""

    sensor: Sensor
    signal: SignalOptions
    machine: MachineOptions
    models: list[str]

    @classmethod
    def of(cls, sensor: Sensor) -> "Setup":
        given: dict[str, Any] = {
            "sample_format": sensor.format,
            "interleaved_channels": sensor.interleaved,
            "baud": sensor.baud,
            "interval_s": sensor.interval and parse_duration_s(sensor.interval),
            "seed": sensor.seed,
        }
        channels = tuple(map(str, sensor.channels or ()))
        given = {name: value for name, value in given.items() if value is not None}
        signal = SignalOptions(sensor.rate, sensor.unit, sensor.sensitivity, channels, **given)
        bearing = None if sensor.bearing is None else parse_bearing(str(sensor.bearing))
        learn_s = None if sensor.learn is None else parse_duration_s(sensor.learn)
        machine = MachineOptions(sensor.rpm, bearing, learn_s, sensor.iso_group, sensor.support, sensor.stopped_below)
        defaults = shipped_models(DEMO) if sensor.device == "sim" else DEFAULT_MODELS
        return cls(sensor, signal, machine, defaults if sensor.models is None else sensor.models)

    @property
    def name(self) -> str:
        return self.sensor.name or Path(self.sensor.device).name


def check(plant: Plant) -> list[Setup]:
    """All that can be found wrong without touching a sensor."""
    setups = []
    for sensor in plant.sensor:
        try:
            setups.append(Setup.of(sensor))
        except EdgebearError as error:
            raise EdgebearError(f"{sensor.name or sensor.device}: " * (len(plant.sensor) > 1) + str(error)) from error
    devices = [sensor.device for sensor in plant.sensor if sensor.device != "sim"]
    for kind, values in (("device", devices), ("name", [setup.name for setup in setups])):
        if len(set(values)) < len(values):
            raise EdgebearError(f"Two sensors have the {kind} {max(values, key=values.count)}. Give each its own.")
    Bundle.open_all([model for setup in setups for model in setup.models])
    if plant.state_limit and parse_size_bytes(plant.state_limit) < LEAST_LIMIT_BYTES * len(setups):
        raise EdgebearError(
            f"The state's limit is too small. Give {LEAST_LIMIT_BYTES / 1e6:g}MB for each sensor, or more."
        )
    return setups


@dataclass(frozen=True)
class Station:
    watcher: Watcher
    sources: list[Source | None]
    """Of each post. None for a sensor that is still absent."""
    outputs: list[Output]

    def verdicts(self, pace: float | None = None) -> Iterator[Verdict]:
        """Until every source has ended. Each has been sent to the outputs."""
        verdicts = self.watcher.verdicts(1 if pace or len(self.sources) > 1 else REPLAY_BLOCKS)
        for verdict in _paced(verdicts, pace) if pace else verdicts:
            for output in self.outputs:
                output.send(verdict)
            yield verdict
        for post in self.watcher.posts:
            if not post.has_answered:
                require_window(post.name, post.models, 0)


@contextmanager
def opened(
    plant: Plant, config: Path | None, form: str | None, only_changes: bool = False, keeps_state: bool = True
) -> Iterator[Station]:
    """`form` is that of standard output. The sensors of a `config` are waited for, even if they are absent now."""
    setups = check(plant)
    sources = [_first_opening(setup, is_patient=config is not None) for setup in setups]
    references = list(dict.fromkeys(model for setup in setups for model in setup.models))
    threads = 1 if plant.threads is None else plant.threads
    models = dict(zip(references, load_all(references, plant.backend or "auto", plant.precision, threads), strict=True))
    for setup, source in zip(setups, sources, strict=True):
        if source and source.duration_s is not None:
            require_window(source.name, [models[each] for each in setup.models], source.duration_s)

    with ExitStack() as stack:
        limit_bytes = parse_size_bytes(plant.state_limit) if plant.state_limit else LIMIT_BYTES
        folder = Path(plant.state) if plant.state else _usual_state_folder(config, sources) if keeps_state else None
        state = stack.enter_context(closing(State(folder, limit_bytes)))
        posts = [
            _post(setup, source, [models[each] for each in setup.models], state, config is not None, len(setups) == 1)
            for setup, source in zip(setups, sources, strict=True)
        ]
        watcher = Watcher(posts, state)
        stack.callback(watcher.stop_feeds)
        outputs: list[Output] = [stack.enter_context(closing(Printer(form, only_changes, watcher)))] if form else []
        for implementation, setting in _output_settings(plant):
            outputs.append(stack.enter_context(closing(open_output(implementation, setting, watcher))))
        stack.callback(watcher.journal.write)  # before the outputs close, so that they can send the last of it
        yield Station(watcher, sources, outputs)


def _output_settings(plant: Plant) -> Iterator[tuple[str, str]]:
    for each in fields(plant):
        option, setting = each.metadata.get("option"), getattr(plant, each.name)
        if option and option.output and setting is not None:
            yield option.output, str(setting)
    if address := os.environ.get("NOTIFY_SOCKET"):
        yield "systemd:Notifier", address


def _first_opening(setup: Setup, is_patient: bool) -> Source | None:
    device = setup.sensor.device
    may_appear = device.startswith("/dev/") or not (Path(device).exists() or Path(device).suffix.lower() in FORMATS)
    try:
        return open_source(device, setup.signal)
    except EdgebearError as error:
        if not is_patient or not may_appear or device in ("sim", "-"):
            raise
        log.warning("%s is waited for. %s", setup.name, error)
        return None


def _usual_state_folder(config: Path | None, sources: list[Source | None]) -> Path | None:
    """A sensor keeps its state unasked. What may be a replay does not."""
    live = [source for source in sources if source is None or isinstance(source, LiveSource)]
    names = [config.stem] if config and live else [each.name for each in live if each and not each.is_pipe]
    if not names:
        return None
    folder = Path(
        os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "edgebear", quote(names[0], safe="")
    )
    log.info("The state is kept in %s.", folder)
    return folder


def _post(
    setup: Setup, source: Source | None, models: list[Model], state: State, is_patient: bool, is_alone: bool
) -> Post:
    name, machine = setup.sensor.name or (source.name if source else setup.name), setup.machine
    if source is None or isinstance(source, LiveSource):
        feed = LiveFeed(partial(open_source, setup.sensor.device, setup.signal), is_patient)
        return Post(name, feed, models, machine, state, name, is_alone=is_alone)
    known = source.machine
    learn_s = machine.learn_s or known.learn_s
    if not learn_s and source.span_s and not state.folder:  # it has only itself to learn from
        least_s = min(LEAST_REPLAY_LEARN_S, SHORT_SERIES_SHARE * source.span_s if source.interval_s else math.inf)
        learn_s = min(max(REPLAY_LEARN_SHARE * source.span_s, least_s, 1), LEARN_S)
    machine = replace(machine, rpm=machine.rpm or known.rpm, bearing=machine.bearing or known.bearing, learn_s=learn_s)
    state_name = name if is_patient or source.is_simulated else RECORDINGS
    return Post(name, Feed(source), models, machine, state, state_name, source.is_simulated, is_alone)


def _paced(verdicts: Iterator[Verdict], speed: float) -> Iterator[Verdict]:
    start_s = time.monotonic()
    for verdict in verdicts:
        time.sleep(max(0, start_s + verdict.offset_s / speed - time.monotonic()))
        yield verdict
