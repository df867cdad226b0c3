"""Checks the user's settings, and turns them into what the pipeline needs to know of each sensor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from edgebear.config.machine import MachineOptions
from edgebear.config.models import DEFAULT_MODELS, DEMO, DIAGNOSING_MODEL, shipped_models
from edgebear.config.plant import Plant, Sensor, parse_duration_s, parse_size_bytes
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.inference.bundle import Bundle
from edgebear.inference.model import Model, load_all
from edgebear.sources.sharing import SharedInput
from edgebear.storage.database import LEAST_LIMIT_BYTES, LIMIT_BYTES

RECORDINGS = "recordings"  # their name in the state, so that one file carries on from the last whatever it is called


@dataclass(frozen=True)
class SensorProfile:
    name: str
    state_name: str
    machine: MachineOptions
    loaded: Sequence[Model]
    """One of these gives the diagnosis."""
    chose_models: bool = True
    scale: float = 1.0
    is_simulated: bool = False

    @property
    def models(self) -> list[Model]:
        """These read windows, and answer in each verdict."""
        return [model for model in self.loaded if not model.bundle.manifest.gives_diagnosis]

    @cached_property
    def diagnosing_model(self) -> Model:
        """The user's own comes before the shipped one."""
        return [model for model in self.loaded if model.bundle.manifest.gives_diagnosis][-1]


@dataclass(frozen=True)
class Setup:
    """This holds one sensor's settings, checked."""

    sensor: Sensor
    signal: SignalOptions
    machine: MachineOptions
    models: list[str]
    shared: SharedInput | None = None
    """Other sensors have other channels of this input."""
    sharers: tuple[object, ...] = ()
    """These are the names and the signal options of all that share it."""

    @classmethod
    def of(cls, sensor: Sensor) -> "Setup":
        given: dict[str, Any] = {
            "sample_format": sensor.format,
            "interleaved_channels": sensor.interleaved,
            "baud": sensor.baud,
            "interval_s": sensor.interval and parse_duration_s(sensor.interval),
            "seed": sensor.seed,
            "date_order": sensor.date_order,
        }
        channels = tuple(map(str, sensor.channels or ()))
        given = {name: value for name, value in given.items() if value is not None}
        machine = MachineOptions.of(sensor)
        given["auxiliary_channels"] = machine.auxiliary_channels
        signal = SignalOptions(sensor.rate, sensor.unit, sensor.sensitivity, channels, **given)
        defaults = shipped_models(DEMO) if sensor.device == "sim" else DEFAULT_MODELS
        return cls(sensor, signal, machine, defaults if sensor.models is None else sensor.models)

    @property
    def name(self) -> str:
        return self.sensor.name or Path(self.sensor.device).name


def check(plant: Plant) -> list[Setup]:
    """Finds all that can be found wrong without touching a sensor."""
    setups = []
    for sensor in plant.sensor:
        try:
            setups.append(Setup.of(sensor))
        except EdgebearError as error:
            raise EdgebearError(f"{sensor.name or sensor.device}: " * (len(plant.sensor) > 1) + str(error)) from error
    setups = _with_shared_inputs(setups)
    refuse_repeats("name", [setup.name for setup in setups])
    Bundle.open_all([model for setup in setups for model in setup.models])
    if state_limit_bytes(plant) < LEAST_LIMIT_BYTES * len(setups) and plant.state_limit:
        raise EdgebearError(
            f"The state's limit is too small. Give {LEAST_LIMIT_BYTES / 1e6:g}MB for each sensor, or more."
        )
    return setups


def _with_shared_inputs(setups: list[Setup]) -> list[Setup]:
    for device, count in Counter(each.sensor.device for each in setups).items():
        if count == 1 or device == "sim":
            continue
        sharers = [each for each in setups if each.sensor.device == device]
        signals = [each.signal for each in sharers]
        channels = [name.casefold() for each in signals for name in each.channels]
        if not all(each.channels for each in signals) or len(set(channels)) < len(channels):
            raise EdgebearError(f"Two sensors have the device {device}. Give each its own device, or its own channels.")
        readings = {
            replace(each, channels=(), auxiliary_channels=(), sensitivity=each.sensitivity and 1) for each in signals
        }
        if len(readings) > 1:
            raise EdgebearError(
                f"The sensors on {device} read it in different ways. Give them the same rate, unit, format and "
                "interleaving, and give a sensitivity to all or none."
            )
        shared, names = SharedInput(signals), tuple((each.name, each.signal) for each in sharers)
        setups = [replace(each, shared=shared, sharers=names) if each in sharers else each for each in setups]
    return setups


def refuse_repeats(kind: str, values: Sequence[str]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise EdgebearError(f"Two sensors have the {kind} {value}. Give each its own.")


def state_limit_bytes(plant: Plant) -> int:
    return parse_size_bytes(plant.state_limit) if plant.state_limit else LIMIT_BYTES


def load_models(plant: Plant, setups: Sequence[Setup]) -> list[list[Model]]:
    """Returns each sensor's models, and one that gives its diagnosis. Sensors that name the same one share it."""
    wanted = [
        setup.models
        if any(Bundle.open(each).manifest.gives_diagnosis for each in setup.models)
        else [DIAGNOSING_MODEL, *setup.models]
        for setup in setups
    ]
    references = list(dict.fromkeys(model for models in wanted for model in models))
    loaded = load_all(
        references, plant.backend or "auto", plant.precision, 1 if plant.threads is None else plant.threads
    )
    by_reference = dict(zip(references, loaded, strict=True))
    return [[by_reference[each] for each in dict.fromkeys(models)] for models in wanted]
