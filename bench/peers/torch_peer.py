"""Defines what the peers that run the network in PyTorch share."""

import numpy as np
import torch
from torch import Tensor

from edgebear.arrays import Outputs
from edgebear.bench.subjects import Subject
from edgebear.trainer.networks.base import DTYPES, best_layout, move


class TorchPeer:
    """Runs channels-last, with batch norm folded away, and brings all heads back in one copy."""

    device = "cuda"

    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.backends.cudnn.benchmark = True
        self.description = torch.cuda.get_device_name() if self.device == "cuda" else "CPU"
        self._heads = subject.bundle.manifest.heads
        self._ends = np.cumsum([head.width for head in self._heads]).tolist()
        self._network = move(subject.plain_network(), self.device, DTYPES[precision])

    def _infer(self, features: Tensor) -> Tensor:
        return torch.column_stack(self._network(features.contiguous(memory_format=best_layout(features.shape))))

    def _by_head(self, joined: Tensor) -> Outputs:
        columns = joined.cpu().numpy()
        return {
            head.name: columns[:, end - len(head.labels) : end] if head.labels else columns[:, end - 1]
            for head, end in zip(self._heads, self._ends, strict=True)
        }
