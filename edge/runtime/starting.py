"""Opens a plant's sources, models and state, and joins them into a loop."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from edgebear.config.machine import LEARN_S, MachineOptions
from edgebear.config.plant import Plant
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.inference.model import Model, require_window
from edgebear.readers import FORMATS
from edgebear.runtime.intake import Intake
from edgebear.runtime.loop import Loop
from edgebear.runtime.pipeline import Pipeline
from edgebear.runtime.sensor import SensorMonitor
from edgebear.runtime.setup import (
    RECORDINGS,
    SensorProfile,
    Setup,
    check,
    load_models,
    refuse_repeats,
    state_limit_bytes,
)
from edgebear.sources import LiveSource, Source, open_source
from edgebear.sources.acquisition import Acquisition, LiveAcquisition
from edgebear.storage.database import Database
from edgebear.storage.folders import folder_of_config, usual_folder

log = logging.getLogger(__name__)

REPLAY_LEARN_SHARE, LEAST_REPLAY_LEARN_S = 0.1, 600
SHORT_SERIES_SHARE = 0.25  # a few snapshots may span months, whatever --interval says


@dataclass(frozen=True)
class OpenPlant:
    loop: Loop
    setups: list[Setup]
    sources: list[Source | None]
    """There is one for each sensor, which is None if the sensor is still absent."""


@contextmanager
def open_plant(plant: Plant, config: Path | None, keeps_state: bool = True) -> Iterator[OpenPlant]:
    """The sensors of a `config` are waited for, even if they are absent now."""
    setups, wait_for_device = check(plant), config is not None
    sources = [first_opening(setup, wait_for_device) for setup in setups]
    names, models = sensor_names(setups, sources), load_models(plant, setups)
    for setup, source, own_models in zip(setups, sources, models, strict=True):
        if source and source.duration_s is not None and setup.sensor.models:  # levels need no model
            require_window(source.name, own_models, source.duration_s)

    with ExitStack() as stack:
        folder = Path(plant.state) if plant.state else _usual_state_folder(config, sources) if keeps_state else None
        database = stack.enter_context(closing(Database(folder, state_limit_bytes(plant))))
        profiles = [
            profile_of(*each, database, wait_for_device) for each in zip(setups, sources, names, models, strict=True)
        ]
        intakes = [
            start_intake(*each, database, wait_for_device, is_alone=len(setups) == 1)
            for each in zip(setups, sources, profiles, strict=True)
        ]
        loop = Loop(intakes, Pipeline(database))
        stack.callback(loop.stop_sources)
        yield OpenPlant(loop, setups, sources)


def first_opening(setup: Setup, wait_for_device: bool) -> Source | None:
    device = setup.sensor.device
    may_appear = device.startswith("/dev/") or not (Path(device).exists() or Path(device).suffix.lower() in FORMATS)
    try:
        return open_source(device, setup.signal)
    except EdgebearError as error:
        if not wait_for_device or not may_appear or device in ("sim", "-"):
            raise
        log.warning("%s is waited for. %s", setup.name, error)
        return None


def sensor_names(setups: Sequence[Setup], sources: Sequence[Source | None]) -> list[str]:
    """A name is also a key of the state, so files whose names differ only in their suffixes keep those."""
    names = [
        setup.sensor.name or (source.name if source else setup.name)
        for setup, source in zip(setups, sources, strict=True)
    ]
    counts = Counter(names)
    names = [setup.name if counts[name] > 1 else name for setup, name in zip(setups, names, strict=True)]
    refuse_repeats("name", names)
    return names


def _usual_state_folder(config: Path | None, sources: Sequence[Source | None]) -> Path | None:
    """A sensor keeps its state unasked. What may be a replay does not."""
    live = [source for source in sources if source is None or isinstance(source, LiveSource)]
    if config and live:
        folder = folder_of_config(config)
    elif sensor := next((each for each in live if each and not each.is_pipe), None):
        folder = usual_folder(sensor.name)
    else:
        return None
    log.info("The state is kept in %s.", folder)
    return folder


def profile_of(
    setup: Setup, source: Source | None, name: str, models: list[Model], database: Database, wait_for_device: bool
) -> SensorProfile:
    profile = SensorProfile(name, name, setup.machine, models, setup.sensor.models is not None, setup.signal.scale)
    if source is None or isinstance(source, LiveSource):
        return profile
    return replace(
        profile,
        state_name=name if wait_for_device or source.is_simulated else RECORDINGS,
        machine=_machine_of_replay(setup.machine, source, has_state=database.folder is not None),
        is_simulated=source.is_simulated,
    )


def start_intake(
    setup: Setup,
    source: Source | None,
    profile: SensorProfile,
    database: Database,
    wait_for_device: bool,
    is_alone: bool,
) -> Intake:
    if source is None or isinstance(source, LiveSource):

        def start(signal: SignalOptions) -> Acquisition:
            return LiveAcquisition(partial(open_source, setup.sensor.device, signal), wait_for_device)

        acquisition = setup.shared.branch(setup.signal, start) if setup.shared else start(setup.signal)
        return Intake(SensorMonitor(profile, database, is_recording=False), acquisition, is_alone)
    return Intake(SensorMonitor(profile, database), Acquisition(source), is_alone)


def _machine_of_replay(given: MachineOptions, source: Source, has_state: bool) -> MachineOptions:
    known = source.machine
    learn_s = given.learn_s or known.learn_s
    if not learn_s and source.span_s and not has_state:  # it has only itself to learn from
        least_s = min(LEAST_REPLAY_LEARN_S, SHORT_SERIES_SHARE * source.span_s if source.interval_s else math.inf)
        learn_s = min(max(REPLAY_LEARN_SHARE * source.span_s, least_s, 1), LEARN_S)
    return replace(
        given,
        rpm=None if given.rpm_range else given.rpm or known.rpm,
        bearings=given.bearings or known.bearings,
        learn_s=learn_s,
    )
