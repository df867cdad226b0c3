"""Stands in for JetPack 6's TensorRT. An engine is its ONNX graph, which ONNX Runtime runs when the stream does."""

import json
import os
from enum import IntEnum
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
from stand_in_device import at, stream_at

__version__ = "10.3.0"

NetworkDefinitionCreationFlag = IntEnum("NetworkDefinitionCreationFlag", {"EXPLICIT_BATCH": 0, "STRONGLY_TYPED": 1})
ProfilingVerbosity = IntEnum("ProfilingVerbosity", {"LAYER_NAMES_ONLY": 0, "NONE": 1, "DETAILED": 2})
TensorIOMode = IntEnum("TensorIOMode", {"NONE": 0, "INPUT": 1, "OUTPUT": 2})


class ILogger:
    INTERNAL_ERROR, ERROR, WARNING, INFO, VERBOSE = range(5)


def _power_mode():
    return os.environ.get("STAND_IN_MULTIPROCESSORS")


@lru_cache(maxsize=4)
def _session(graph):
    from edgebear.inference.backends.onnxruntime_cpu import open_session

    return open_session(graph, 1)


def _shape(tensor):
    return tuple(size if isinstance(size, int) else -1 for size in tensor.shape)


class INetworkDefinition:
    graph = None

    def get_input(self, index):
        tensor = _session(self.graph).get_inputs()[index]
        return SimpleNamespace(name=tensor.name, shape=_shape(tensor))


class OnnxParser:
    def __init__(self, network, logger):
        self._network, self._errors = network, []

    def parse(self, model):
        try:
            _session(model)
        except Exception as error:
            self._errors.append(str(error))
            return False
        self._network.graph = model
        return True

    def get_error(self, index):
        return self._errors[index]


class IOptimizationProfile(dict):
    def set_shape(self, input, min, opt, max):
        self[input] = (min, max)


class IBuilderConfig:
    __slots__ = ("profile", "profiling_verbosity")

    def add_optimization_profile(self, profile):
        self.profile = profile


class Builder:
    create_builder_config, create_optimization_profile = IBuilderConfig, IOptimizationProfile

    def __init__(self, logger):
        self._logger = logger

    def create_network(self, flags):
        assert flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED, "the graph's precision would be ignored"
        return INetworkDefinition()

    def build_serialized_network(self, network, config):
        tensor = network.get_input(0)
        if any(tuple(shape[1:]) != tensor.shape[1:] for shape in config.profile.get(tensor.name, [()])):
            self._logger.log(ILogger.ERROR, f"The profile does not fit the input {tensor.name}.")
            return None
        self._logger.log(ILogger.INFO, "Engine generation completed.")
        header = {"profile": config.profile, "power_mode": _power_mode()}
        return memoryview(json.dumps(header).encode() + b"\n" + network.graph)


class Runtime:
    def __init__(self, logger):
        self._logger = logger

    def deserialize_cuda_engine(self, serialized_engine):
        line, _, graph = serialized_engine.partition(b"\n")
        if not line.startswith(b'{"profile"'):
            self._logger.log(ILogger.ERROR, "This is not a serialized engine.")
            return None
        header = json.loads(line)
        if header["power_mode"] != _power_mode():
            self._logger.log(ILogger.WARNING, "This engine was built for another model of device.")
        return ICudaEngine(_session(graph), header["profile"])


class ICudaEngine:
    def __init__(self, session, profile):
        self._session, self._profile = session, profile
        self._tensors = {each.name: each for each in (*session.get_inputs(), *session.get_outputs())}
        self.num_io_tensors = len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name in self._profile else TensorIOMode.OUTPUT

    def get_tensor_shape(self, name):
        return _shape(self._tensors[name])

    def create_execution_context(self):
        return IExecutionContext(self)


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._batch, self._addresses = engine, None, {}
        # A context has device memory of its own, so it must outlive a graph that it was captured in.
        import cupy

        self._scratch = cupy.empty(1, np.uint8)

    def set_input_shape(self, name, shape):
        least, most = self._engine._profile[name]
        fits = len(shape) == len(least) and all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))
        self._batch = shape[0] if fits else None
        return fits

    def get_tensor_shape(self, name):
        return (self._batch, *self._engine.get_tensor_shape(name)[1:])

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return name in self._engine._tensors

    def execute_async_v3(self, stream_handle):
        session, names = self._engine._session, list(self._engine._tensors)
        if self._batch is None or set(names) - set(self._addresses):
            return False
        bound = [at(self._addresses[name], self.get_tensor_shape(name), np.float32) for name in names]
        features, *outputs = (values for _, values in bound)

        def work():
            for output, result in zip(outputs, session.run(names[1:], {names[0]: features}), strict=True):
                np.copyto(output, result)

        scratch, _ = at(self._scratch.data.ptr, (1,), np.uint8)
        stream_at(stream_handle).enqueue(work, [scratch, *(allocation for allocation, _ in bound)])
        return True
