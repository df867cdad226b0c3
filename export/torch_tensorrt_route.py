"""Defines the second way to an engine: from the PyTorch network through Torch-TensorRT, with no ONNX between."""

from typing import Any

from edgebear.errors import EdgebearError
from edgebear.inference.backends.engines import LARGEST_BATCH
from edgebear.system import extras, hardware


def require_route(precision: str) -> None:
    if precision == "int8":
        raise EdgebearError("Torch-TensorRT has no use for the calibrated INT8 graph. Use --via onnx.")
    if not hardware.find_gpu():
        raise EdgebearError("Torch-TensorRT needs an NVIDIA GPU, and none was found. Use --via onnx.")
    extras.require("--via torch-tensorrt", "torch_tensorrt", "safetensors")


def export_program(network: Any, input_shape: tuple[int, ...], precision: str, device: str = "cuda") -> Any:
    """`network` is a module that takes and gives FP32, whatever the type of its weights."""
    import torch

    network = network.to(device, torch.float16 if precision == "fp16" else torch.float32)
    batch = torch.export.Dim("batch", min=1, max=LARGEST_BATCH)
    return torch.export.export(network, (torch.zeros(2, *input_shape, device=device),), dynamic_shapes=({0: batch},))


def build_engine(network: Any, input_shape: tuple[int, ...], precision: str) -> bytes:
    import torch
    import torch_tensorrt

    program = export_program(network, input_shape, precision)
    shapes = torch_tensorrt.Input(
        min_shape=(1, *input_shape),
        opt_shape=(1, *input_shape),
        max_shape=(LARGEST_BATCH, *input_shape),
        dtype=torch.float32,
    )
    # 2.8 must be told to take the precision from the module. Later versions always do, and ignore this.
    plan = torch_tensorrt.dynamo.convert_exported_program_to_serialized_trt_engine(
        program, arg_inputs=[shapes], use_explicit_typing=True
    )
    return bytes(plan)
