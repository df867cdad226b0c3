"""Defines the models that ship with edgebear, which settings may name."""

from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "models"
DEMO = SHIPPED / "demo"  # models of the simulator alone
DIAGNOSING_MODEL = "bearing-net"
DEFAULT_MODELS = ["mtl-cnn-lite", "gmm-net-lite"]


def shipped_models(folder: Path = SHIPPED) -> list[str]:
    return sorted(path.parent.name for path in folder.glob("*/manifest.json"))


def ever_shipped_weights() -> set[str]:
    """Returns the checksums of all weights that any release has shipped. That list only grows."""
    return {line.split()[0] for line in (SHIPPED / "ever-shipped.sha256").read_text().splitlines()}


def is_shipped(name: str) -> bool:
    return name in shipped_folders()


def shipped_folders() -> dict[str, Path]:
    return {name: folder / name for folder in (SHIPPED, DEMO) for name in shipped_models(folder)}
