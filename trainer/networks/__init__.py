"""Holds the networks, in PyTorch. Each is the `NETWORK` of the module that is named after its architecture."""

from importlib import import_module
from pkgutil import iter_modules

import safetensors.torch

from edgebear.errors import EdgebearError
from edgebear.inference.bundle import WEIGHTS, Bundle
from edgebear.inference.manifest import Head, Part
from edgebear.trainer.networks.base import Network

__all__ = ["Network", "build_network", "load_network", "take_weights"]


def build_network(architecture: Part, input_shape: tuple[int, ...], heads: list[Head]) -> Network:
    module = architecture.kind.replace("-", "_")
    if module not in {each.name for each in iter_modules(__path__)} - {"base"}:
        raise EdgebearError(f"The architecture {architecture.kind!r} is not known. Upgrade edgebear.")
    network: Network = import_module(f"{__name__}.{module}").NETWORK(input_shape, heads, **architecture.arguments)
    return network


def load_network(bundle: Bundle) -> Network:
    network = build_network(bundle.manifest.architecture, bundle.features.shape, bundle.manifest.heads)
    network.load_state_dict(safetensors.torch.load(bundle.read(WEIGHTS)))
    return network.eval()


def take_weights(network: Network, bundle: Bundle) -> None:
    """Loads all the weights that fit. The last layer of a head with more or fewer labels starts afresh."""
    own, stored = network.state_dict(), safetensors.torch.load(bundle.read(WEIGHTS))
    network.load_state_dict(
        own | {key: each for key, each in stored.items() if key in own and own[key].shape == each.shape}
    )
