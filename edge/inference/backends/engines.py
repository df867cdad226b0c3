"""Builds TensorRT engines, by one recipe for TensorRT 10, 11 and RTX: the graph alone sets the precision."""

import logging
from functools import cache
from importlib import import_module
from typing import Any

from edgebear.errors import EdgebearError, first_line
from edgebear.inference.bundle import INPUT_NAME
from edgebear.system import extras, hardware

log = logging.getLogger(__name__)

LARGEST_BATCH = 64
# What TensorRT-RTX builds for when it sees no GPU.
RTX_CAPABILITIES = {"SM80": "8.0", "SM86": "8.6", "SM89": "8.9", "SM120": "12.0"}


@cache
def tensorrt() -> Any:
    extras.require("Building an engine", "tensorrt")
    try:
        return import_module(str(hardware.tensorrt_module()))
    except (ImportError, OSError) as error:
        remedy = extras.install_command("tensorrt")
        raise EdgebearError(f"TensorRT does not load ({first_line(error)}). {remedy}") from error


@cache
def shared_logger() -> Any:
    """TensorRT keeps the first logger that it is given for the life of the process."""
    trt = tensorrt()
    # With no GPU, TensorRT-RTX reports the missing driver as an error, and then builds the engine all the same.
    least = trt.ILogger.WARNING if hardware.find_gpu() else trt.ILogger.INTERNAL_ERROR

    class Logger(trt.ILogger):  # type: ignore[misc, name-defined]
        """TensorRT's own logger writes to standard output, among the verdicts."""

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(least):
                is_warning = int(severity) == int(trt.ILogger.WARNING)
                log.log(logging.WARNING if is_warning else logging.ERROR, "TensorRT: %s", message)

    return Logger()


def is_rtx() -> bool:
    return hardware.tensorrt_module() == "tensorrt_rtx"


def can_build() -> bool:
    return bool(hardware.tensorrt_module()) and (is_rtx() or bool(hardware.find_gpu()))


def suited_to() -> str:
    """Says where an engine that is built here can run. The cache keeps an engine for each such place."""
    runtime_name = f"TensorRT{'-RTX' * is_rtx()} {tensorrt().__version__}"
    if gpu := hardware.find_gpu():
        return f"{gpu.description} with {runtime_name}"
    return f"desktop GPUs of compute capability {', '.join(RTX_CAPABILITIES.values())} with {runtime_name}; no Jetson"


def build_engine(graph: bytes, logger: Any = None) -> bytes:
    """Builds an engine for batches up to LARGEST_BATCH, tuned for a batch of one."""
    trt, logger = tensorrt(), logger or shared_logger()
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph):
        raise EdgebearError(f"TensorRT rejects the graph: {first_line(Exception(parser.get_error(0)))}")

    config = builder.create_builder_config()
    config.profiling_verbosity = trt.ProfilingVerbosity.DETAILED
    batch, *shape = network.get_input(0).shape  # the batch is -1 where it is free
    profile = builder.create_optimization_profile()
    profile.set_shape(INPUT_NAME, (1, *shape), (1, *shape), (1 if batch == 1 else LARGEST_BATCH, *shape))
    config.add_optimization_profile(profile)
    if is_rtx():
        _configure_rtx(trt, config)

    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise EdgebearError("TensorRT could not build the engine. Report this, with `edgebear doctor`'s output.")
    return bytes(plan)


def _configure_rtx(trt: Any, config: Any) -> None:
    config.set_flag(trt.BuilderFlag.REQUIRE_USER_ALLOCATION)  # without which it may allocate during a capture
    targets = ["CURRENT"] if hardware.find_gpu() else list(RTX_CAPABILITIES)
    config.num_compute_capabilities = len(targets)
    for index, target in enumerate(targets):
        config.set_compute_capability(getattr(trt.ComputeCapability, target), index)
