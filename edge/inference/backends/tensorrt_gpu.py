"""Runs CuPy features and a TensorRT engine, with no torch in the process."""

from typing import Any

import cupy

from edgebear.arrays import Outputs
from edgebear.errors import EdgebearError
from edgebear.inference.backends.cuda_pipeline import CudaPipeline, Enqueue, copy_to_host
from edgebear.inference.backends.engine_cache import CachedEngine
from edgebear.inference.backends.engines import is_rtx, shared_logger, tensorrt
from edgebear.inference.bundle import Bundle


class TensorRtBackend(CudaPipeline):
    def __init__(self, bundle: Bundle, precision: str, threads: int) -> None:
        super().__init__(bundle)
        trt = tensorrt()
        cached = CachedEngine(bundle.graph(precision), f"{bundle.manifest.name} {precision}")
        runtime = trt.Runtime(shared_logger())
        engine = runtime.deserialize_cuda_engine(cached.get())
        if engine is None:  # stale in some way that the cache's key cannot see
            engine = runtime.deserialize_cuda_engine(cached.rebuild())
        if engine is None:
            raise EdgebearError("TensorRT cannot load its engine on this GPU. Choose another --backend.")
        self._runtime, self._engine = runtime, engine
        self._context_settings = [_rtx_settings(trt, engine)] if is_rtx() else []

        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        (self._input,) = [name for name in names if engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT]
        heads = [head.name for head in bundle.manifest.heads]
        # Torch-TensorRT does not keep the heads' names, but numbers its outputs in their order.
        self._outputs = heads if set(heads) <= set(names) else sorted(set(names) - {self._input})

    def _bind_network(self, features: cupy.ndarray, pinned_outputs: Outputs) -> Enqueue:
        context = self._engine.create_execution_context(*self._context_settings)
        outputs = [(pinned, cupy.empty(pinned.shape, pinned.dtype)) for pinned in pinned_outputs.values()]
        _check(context is not None, "make an execution context")
        _check(context.set_input_shape(self._input, features.shape), "set the batch size")
        _check(context.set_tensor_address(self._input, features.data.ptr), "bind the input")
        for name, (_, device) in zip(self._outputs, outputs, strict=True):
            _check(context.set_tensor_address(name, device.data.ptr), "bind an output")

        def enqueue(stream: cupy.cuda.Stream) -> None:
            _check(context.execute_async_v3(stream.ptr), "run the engine")
            for pinned, device in outputs:
                copy_to_host(pinned, device.data.ptr, stream)

        return enqueue


def _rtx_settings(trt: Any, engine: Any) -> Any:
    """By default it starts on slow kernels while it compiles fast ones, and a CUDA graph would keep the slow ones."""
    settings = engine.create_runtime_config()
    settings.dynamic_shapes_kernel_specialization_strategy = trt.DynamicShapesKernelSpecializationStrategy.EAGER
    return settings


def _check(succeeded: bool, action: str) -> None:
    if not succeeded:
        raise RuntimeError(f"TensorRT could not {action}")
