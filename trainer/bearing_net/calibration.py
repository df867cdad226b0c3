"""Makes `bearing-net`'s probabilities mean what they say, on simulated machines that it was not trained on."""

import torch
from torch.nn import functional

from edgebear.trainer.examples import Examples
from edgebear.trainer.networks.base import Network

SHARPNESSES = torch.logspace(-1, 1, 81, base=2)


@torch.no_grad()
def calibrate(network: Network, validation: Examples) -> None:
    """Scales each head's logits by the factor that gives the least loss. Training with noise leaves them timid."""
    logits = network.eval()(torch.from_numpy(validation.windows_g))
    for head, each, layer in zip(network.heads, logits, network.get_submodule("outputs").children(), strict=True):
        labels = torch.from_numpy(validation.targets[head.name])
        losses = torch.stack([functional.cross_entropy(sharpness * each, labels) for sharpness in SHARPNESSES])
        for weights in layer.parameters():
            weights.mul_(SHARPNESSES[losses.argmin()])
