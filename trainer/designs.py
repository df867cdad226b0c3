"""The models that `edgebear train` makes: data, features, network and recipe. Nothing here imports torch."""

from dataclasses import dataclass, field
from pathlib import Path

from edgebear.errors import EdgebearError
from edgebear.features import Features, Mdfvi, Spectra, Spectrogram
from edgebear.manifest import Part
from edgebear.trainer.datasets import DATA_SETS
from edgebear.trainer.examples import Split


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_windows: int = 32
    peak_learning_rate: float = 3e-3
    weight_decay: float = 0.01
    loss_weights: dict[str, float] = field(default_factory=dict)
    """By head; 1 where none is given."""
    tower_l2: float = 0.0
    """Times the squared weights of the layer before each output."""
    noise_snr_db: tuple[float, float] | None = None
    """Windows get white noise at a ratio drawn from this range."""
    noisy_share: float = 0.0
    filtered_share: float = 0.0
    """Of windows that pass through the resampler, as those of a faster sensor will."""
    response_db: float = 0.0
    """The deviation of a random gain for each 1/128 of the band, as no two mountings ring alike."""
    shift: bool = False
    """Rolls each batch by a random number of samples, so that the frames fall elsewhere."""


@dataclass(frozen=True)
class Design:
    data_set: str
    protocol: str
    features: Features
    architecture: Part
    recipe: Recipe

    def split(self, folder: Path | None, seed: int) -> Split:
        return DATA_SETS[self.data_set].split(folder, self.protocol, self.features.window_samples, seed)


GMM_LOSS_WEIGHTS = {"life_fraction": 0.8, "state": 0.2}

DESIGNS = {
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
        raise EdgebearError(f"Unknown model {name!r}. Choose from {', '.join(DESIGNS)}.")
    return DESIGNS[name]
