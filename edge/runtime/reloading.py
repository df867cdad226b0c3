"""Loads the config and the models again while the loop runs. Either all of it takes effect, or none."""

import logging
import queue
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial

from edgebear.config.plant import Plant
from edgebear.errors import EdgebearError, first_line
from edgebear.runtime.channel import Channel
from edgebear.runtime.intake import Intake
from edgebear.runtime.loop import Loop, stop_sources
from edgebear.runtime.sensor import SensorMonitor
from edgebear.runtime.setup import SensorProfile, Setup, check, load_models
from edgebear.runtime.starting import OpenPlant, first_opening, profile_of, sensor_names, start_intake
from edgebear.sources import Source

log = logging.getLogger(__name__)

RELOADED_SETTINGS = ("sensor", "backend", "precision", "threads")


@dataclass(frozen=True)
class Handover:
    profile: SensorProfile
    running: Intake | None
    """A sensor that is read as before keeps its intake, and so loses no sample."""
    start: Callable[[], Intake]


@dataclass(frozen=True)
class Reload:
    """This command gives each sensor its new settings and models, which have passed their self-checks."""

    loop: Loop
    handovers: Sequence[Handover]

    def apply(self, sensors: Sequence[SensorMonitor]) -> Sequence[Channel]:
        loop, kept = self.loop, {each.running: each.profile for each in self.handovers if each.running}
        for intake, profile in kept.items():
            _require_fit(intake.sensor, profile)
        if gone := [intake for intake in loop.intakes if intake not in kept]:
            loop.store()  # a sensor that is opened anew reads its state from the database
            stop_sources(gone)  # and finds its device free
        for intake, profile in kept.items():
            intake.sensor.configure(profile)
            intake.is_alone = len(self.handovers) == 1
        loop.intakes = [each.running or each.start() for each in self.handovers]
        loop.pipeline.failures = {}  # they were those of the old models
        return [channel for intake in kept for channel in intake.sensor.channels.values()]


class Reloader:
    """It works on a thread of its own, as building an engine can take minutes."""

    def __init__(self, read_plant: Callable[[], Plant], has_config: bool) -> None:
        self._read_plant, self._has_config = read_plant, has_config

    def serve(self, requests: "queue.SimpleQueue[None]", plant: Plant, opened: OpenPlant) -> None:
        """Reloads for each request, which a signal handler may have made even before the loop started."""
        threading.Thread(target=self._run, args=(requests, plant, opened), name="reload", daemon=True).start()

    def _run(self, requests: "queue.SimpleQueue[None]", first: Plant, opened: OpenPlant) -> None:
        while True:
            requests.get()
            while not requests.empty():
                requests.get()
            try:
                plant = self._read_plant()
                opened = self._reload(plant, opened)
            except Exception as error:  # nothing that a new file holds may end the monitoring, or later reloads
                log.error("The reload failed, so the old settings and models stay. %s", first_line(error))
                continue
            models = (model for sensor in opened.loop.sensors for model in sensor.profile.models)
            versions = dict.fromkeys(f"{model.name} {model.version}" for model in models)
            log.info("Reloaded. Models: %s.", ", ".join(versions) or "none")
            names = (each.name for each in fields(Plant) if each.name not in RELOADED_SETTINGS)
            if changed := [name for name in names if getattr(plant, name) != getattr(first, name)]:
                log.warning("A change of %s takes effect only at a restart.", " or ".join(changed))

    def _reload(self, plant: Plant, old: OpenPlant) -> OpenPlant:
        loop, setups = old.loop, check(plant)
        before = dict(zip(map(_reading, old.setups), zip(loop.intakes, old.sources, strict=True), strict=True))
        intakes: list[Intake | None] = []
        sources: list[Source | None] = []
        for setup in setups:
            intake, source = before.get(_reading(setup)) or (None, first_opening(setup, self._has_config))
            intakes.append(intake)
            sources.append(source)
        names = [
            intake.sensor.profile.name if intake else name
            for intake, name in zip(intakes, sensor_names(setups, sources), strict=True)
        ]
        database, handovers = loop.pipeline.database, []
        for intake, setup, source, name, models in zip(
            intakes, setups, sources, names, load_models(plant, setups), strict=True
        ):
            profile = profile_of(setup, source, name, models, database, self._has_config)
            start = partial(start_intake, setup, source, profile, database, self._has_config, is_alone=False)
            handovers.append(Handover(profile, intake, start))
        loop.commands.submit(Reload(loop, handovers)).result()
        return OpenPlant(loop, setups, sources)


def _reading(setup: Setup) -> object:
    """Returns all that decides how a sensor is read."""
    return setup.name, setup.sensor.device, setup.signal, setup.sharers


def _require_fit(sensor: SensorMonitor, profile: SensorProfile) -> None:
    """A new model that could never answer on this sensor does not take the place of one that can."""
    served = {model.version for model in sensor.profile.models}
    for model in (each for each in profile.models if profile.chose_models and each.version not in served):
        for state in (channel.machine.state for channel in sensor.channels.values()):
            if state.rate_hz and (mismatch := model.bundle.mismatch(state.rate_hz, state.in_g, state.is_unitless)):
                raise EdgebearError(f"{mismatch}, which {profile.name} does not have.")
