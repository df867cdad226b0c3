"""Defines the models that `edgebear train` makes: data, features, network and recipe. Nothing here imports torch."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from edgebear.dsp.features import Extractor, Mdfvi, ReferenceCombs, Spectra, Spectrogram
from edgebear.errors import EdgebearError
from edgebear.inference.manifest import ANOMALY, Head, Manifest, Part, build_features
from edgebear.trainer import own
from edgebear.trainer.datasets import DATA_SETS, wear
from edgebear.trainer.datasets.simulated import SIMULATED
from edgebear.trainer.examples import Split


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_windows: int = 32
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    """AdamW's learning rate rises to its peak and falls again. The others' stays there."""
    peak_learning_rate: float = 3e-3
    weight_decay: float = 0.01
    loss_weights: dict[str, float] = field(default_factory=dict)
    """Each head has a weight, which is 1 where none is given."""
    tower_l2: float = 0.0
    """Times the squared weights of the layer before each output."""
    noise_snr_db: tuple[float, float] | None = None
    """Windows get white noise at a ratio drawn from this range."""
    noisy_share: float = 0.0
    filtered_share: float = 0.0
    """This share of the windows passes through the resampler, as those of a faster sensor will."""
    response_db: float = 0.0
    """This is the deviation of a random gain for each 1/128 of the band, as no two mountings ring alike."""
    shift: bool = False
    """Rolls each batch by a random number of samples, so that the frames fall elsewhere."""

    @property
    def augments(self) -> bool:
        return bool(self.noise_snr_db or self.filtered_share or self.response_db or self.shift)


@dataclass(frozen=True)
class Design:
    data_set: str
    protocol: str
    features: Extractor
    architecture: Part
    recipe: Recipe

    @classmethod
    def of(cls, manifest: Manifest) -> "Design":
        """Returns the design that a bundle was trained to."""
        training = manifest.training
        extract, recipe = build_features(manifest.features), Recipe(**training.recipe)
        return cls(training.data_set, training.protocol, extract, manifest.architecture, recipe)

    @property
    def heads(self) -> list[Head]:
        return DATA_SETS[self.data_set].protocol(self.protocol).heads

    @property
    def rate_hz(self) -> int:
        return DATA_SETS[self.data_set].rate_hz

    @property
    def is_wear(self) -> bool:
        """Says whether it learns from runs to failure, and not from classes."""
        return self.data_set == own.RUNS or (self.data_set != own.CLASSES and self.heads == wear.HEADS)

    @property
    def band_limit_hz(self) -> float | None:
        return DATA_SETS[self.data_set].band_limit_hz(self.protocol, self.features)

    def lasting(self, epochs: int | None) -> "Design":
        return replace(self, recipe=replace(self.recipe, epochs=epochs or self.recipe.epochs))

    def simulated(self) -> "Design":
        """Returns this design for the simulator, whose signal has noise enough and whose sensor is always the same."""
        recipe = replace(self.recipe, noise_snr_db=None, response_db=0)
        return replace(self, data_set=SIMULATED[self.data_set].name, protocol="lives", recipe=recipe)

    def folds(self, folder: Path | None) -> list["Design"]:
        """Returns one design for each split that the protocol stands for."""
        return [replace(self, protocol=name) for name in DATA_SETS[self.data_set].folds(folder, self.protocol)]

    def split(self, folder: Path | None, seed: int) -> Split:
        return DATA_SETS[self.data_set].split(folder, self.protocol, self.features, seed)


GMM_LOSS_WEIGHTS = {"life_fraction": 0.8, "state": 0.2}

DESIGNS = {
    "bearing-net": Design(
        "simulated machines",
        "unseen-machines",
        ReferenceCombs(),
        Part("bearing-net", {"hidden": 64, "width": 48}),
        Recipe(epochs=30, batch_windows=256, peak_learning_rate=6e-3, weight_decay=0.15),
    ),
    "gmm-net": Design(
        "pronostia",
        "paper",
        Spectrogram(),
        Part("gmm-net", {"hidden": 128}),
        Recipe(
            epochs=20,
            batch_windows=64,
            peak_learning_rate=0.01,
            weight_decay=0.3,
            response_db=0.7,
            loss_weights=GMM_LOSS_WEIGHTS,
            filtered_share=0.25,
            shift=True,
        ),
    ),
    "mtl-cnn": Design("cwru", "paper", Mdfvi(), Part("mtl-cnn", {"hidden": 32}), Recipe(epochs=20, tower_l2=0.05)),
    "gmm-net-lite": Design(
        "pronostia",
        "paper",
        Spectrogram(frames=16, bins=112, colour=False),
        Part("gmm-net-lite", {"width": 48, "hidden": 128}),
        Recipe(
            epochs=60,
            batch_windows=64,
            peak_learning_rate=0.01,
            weight_decay=0.2,
            loss_weights=GMM_LOSS_WEIGHTS,
            noise_snr_db=(20, 40),
            noisy_share=0.25,
            response_db=1.5,
            shift=True,
        ),
    ),
    "mtl-cnn-lite": Design(
        "cwru",
        "time",
        Spectra(),
        Part("mtl-cnn-lite", {"patch": 16, "filters": 8, "hidden": 28}),
        Recipe(epochs=60, weight_decay=0.3, noise_snr_db=(-14, 6), noisy_share=0.9, response_db=3.0),
    ),
}


def find_design(name: str) -> Design:
    if name not in DESIGNS:
        raise EdgebearError(f"Unknown model {name!r}. Choose from {', '.join([*DESIGNS, ANOMALY])}.")
    return DESIGNS[name]


def published_split(manifest: Manifest, folder: Path | None) -> Split:
    """Returns the split that a bundle was trained on, so that its test windows are ones that it has not seen."""
    return Design.of(manifest).split(folder, manifest.training.seed)
