"""Defines what is timed: a bundle, or one of GMM-Net's rivals with random weights."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from edgebear.arrays import Floats
from edgebear.inference.bundle import PLAIN_GRAPH, Bundle
from edgebear.trainer.rivals import RIVALS, Rival

if TYPE_CHECKING:
    from edgebear.trainer.networks.base import Served

RIVALS_OF = "gmm-net"
IMAGE_BYTES = 3 * 512 * 512 * 4


@dataclass(frozen=True)
class Subject:
    bundle: Bundle
    """A rival takes GMM-Net's features and heads."""
    rival: Rival | None = None

    @classmethod
    def open(cls, reference: str) -> "Subject":
        return cls(Bundle.open(RIVALS_OF), RIVALS[reference]) if reference in RIVALS else cls(Bundle.open(reference))

    @property
    def parameters(self) -> int:
        manifest = self.bundle.manifest
        return self.rival.parameters(self.bundle.features.shape, manifest.heads) if self.rival else manifest.parameters

    def peer_memory_bytes(self, batch: int) -> int:
        """Returns a generous guess at what a peer needs: copies of the weights, and a whole batch's activations."""
        enlarges = self.bundle.manifest.architecture.kind == RIVALS_OF
        window_bytes = 3 * IMAGE_BYTES if enlarges else 64 * int(np.prod(self.bundle.features.shape))
        return 3 * 4 * self.parameters + batch * window_bytes

    def windows(self, count: int) -> Floats:
        """Returns noise at the level of the training data. No timing here depends on what the samples say."""
        manifest = self.bundle.manifest
        noise = np.random.default_rng(0).standard_normal((count, manifest.window_samples), np.float32)
        return noise * np.float32(manifest.training.rms_g["median"])

    def plain_graph(self) -> bytes:
        has_rewrites = PLAIN_GRAPH in self.bundle.manifest.sha256
        return self.bundle.read(PLAIN_GRAPH) if has_rewrites else self.bundle.graph("fp32")

    def plain_network(self) -> "Served":
        from edgebear.trainer.networks import build_network, load_network
        from edgebear.trainer.networks.base import Served

        if not self.rival:
            return load_network(self.bundle).served("published")
        network = build_network(self.rival.architecture, self.bundle.features.shape, self.bundle.manifest.heads)
        return Served(network).eval().requires_grad_(False)  # not copied, which would double its memory
