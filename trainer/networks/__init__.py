"""The networks, in PyTorch. A new one is one module, and one line here."""

from collections.abc import Callable

import safetensors.torch

from edgebear.bundle import WEIGHTS, Bundle
from edgebear.errors import EdgebearError
from edgebear.manifest import Head, Part
from edgebear.trainer.networks.base import Network
from edgebear.trainer.networks.gmm_net import GmmNet
from edgebear.trainer.networks.light import LightGmmNet, LightMtlCnn
from edgebear.trainer.networks.mtl_cnn import MtlCnn
from edgebear.trainer.networks.recurrent import Recurrent

__all__ = ["Network", "build_network", "load_network"]

ARCHITECTURES: dict[str, Callable[..., Network]] = {
    "gmm-net": GmmNet,
    "mtl-cnn": MtlCnn,
    "gmm-net-lite": LightGmmNet,
    "mtl-cnn-lite": LightMtlCnn,
    "recurrent": Recurrent,
}


def build_network(architecture: Part, input_shape: tuple[int, ...], heads: list[Head]) -> Network:
    if architecture.kind not in ARCHITECTURES:
        raise EdgebearError(f"The architecture {architecture.kind!r} is not known. Upgrade edgebear.")
    return ARCHITECTURES[architecture.kind](input_shape, heads, **architecture.arguments)


def load_network(bundle: Bundle) -> Network:
    network = build_network(bundle.manifest.architecture, bundle.features.shape, bundle.manifest.heads)
    network.load_state_dict(safetensors.torch.load(bundle.read(WEIGHTS)))
    return network.eval()
