"""Runs PyTorch's own fast paths: `torch.compile` with CUDA graphs, and Torch-TensorRT."""

from collections.abc import Callable

import torch
from torch import Tensor

from edgebear.arrays import Floats, Outputs
from edgebear.bench.peers.torch_features import torch_features
from edgebear.bench.peers.torch_peer import TorchPeer
from edgebear.bench.subjects import Subject

VARIANTS = 256  # models x precisions x batch sizes. Past its limit, Dynamo quietly runs eager code.


class TorchCompile(TorchPeer):
    """Features and network compiled together, for each batch size."""

    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        super().__init__(subject, precision, threads)
        torch._dynamo.config.recompile_limit = VARIANTS
        self._features = torch_features(subject.bundle.features, self.device)
        self._whole = self._compile(lambda windows: self._infer(self._features(windows)))

    def _compile(self, function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
        return torch.compile(function, mode="reduce-overhead", dynamic=False, fullgraph=True)

    @torch.inference_mode()
    def run(self, windows_g: Floats) -> Outputs:
        return self._by_head(self._whole(torch.from_numpy(windows_g).to(self.device, non_blocking=True)))

    def features_alone(self, windows_g: Floats) -> Callable[[], object]:
        on_device, features = torch.from_numpy(windows_g).to(self.device), self._compile(self._features)
        torch._dynamo.mark_static_address(on_device)  # or each call would first copy it

        @torch.inference_mode()
        def call() -> None:
            features(on_device)
            torch.cuda.synchronize()

        return call


class TorchTensorRt(TorchCompile):
    """The features run eagerly, as TensorRT has no FFT, and the network has an engine for each batch size."""

    def __init__(self, subject: Subject, precision: str, threads: int) -> None:
        import torch_tensorrt

        super().__init__(subject, precision, threads)
        network, engines = self._network, {}

        def infer(features: Tensor) -> Tensor:
            if len(features) not in engines:
                engines[len(features)] = torch_tensorrt.compile(
                    network, ir="dynamo", arg_inputs=[features], use_explicit_typing=True, min_block_size=1
                )
            return torch.column_stack(engines[len(features)](features))

        self._whole = lambda windows: infer(self._features(windows).contiguous())

    def _compile(self, function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
        return function
