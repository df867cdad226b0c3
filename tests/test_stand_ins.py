"""The stand-ins for the GPU catch the mistakes that they are there for, and pass sound array code."""

import importlib
import inspect
import sys
from types import ModuleType

import numpy as np
import pytest
import scipy.fft

import edgebear

pytestmark = pytest.mark.usefixtures("stand_in_gpu")

# Each is a module of the back end, a line of it, what breaks that line, and how the mistake shows.
MISTAKES = {
    "no synchronise": ("cuda_pipeline", "self._stream.synchronize()\n        return {", "return {", "self-check"),
    "another stream": ("cuda_pipeline", "    network(stream)", "    network(self._stream)", "self-check"),
    "freed buffer": ("cuda_pipeline", "enqueue, self._capture(", "None, self._capture(", "freed"),
    "short buffer": ("tensorrt_gpu", "cupy.empty(pinned.shape,", "cupy.empty(len(pinned),", "overrun"),
    "wrong shape": ("tensorrt_gpu", "self._input, features.shape", "self._input, (1, 7)", "set the batch size"),
    "wrong direction": ("cuda_pipeline", "runtime.memcpyDeviceToHost", "runtime.memcpyHostToDevice", "direction"),
}


@pytest.mark.parametrize(("module", "line", "broken", "symptom"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_in_the_back_end_is_caught(monkeypatch, module, line, broken, symptom):
    names = [f"edgebear.inference.backends.{each}" for each in ("cuda_pipeline", "tensorrt_gpu")]
    for name, source in [(name, inspect.getsource(importlib.import_module(name))) for name in names]:
        assert line in source or not name.endswith(module)
        monkeypatch.setitem(sys.modules, name, ModuleType(name))
        exec(source.replace(line, broken) if name.endswith(module) else source, vars(sys.modules[name]))
    with pytest.raises(edgebear.EdgebearError, match=symptom):
        edgebear.load("mtl-cnn-lite", "tensorrt")


def envelope_levels(windows, xp, fft):
    centred = windows - windows.mean(axis=1, keepdims=True)
    analytic = xp.zeros((len(windows), 32), xp.complex64)
    analytic[:, :16] = fft.rfft(centred)[:, 1:17]
    levels = xp.abs(fft.ifft(analytic)) ** 2
    levels /= xp.take(levels, xp.arange(0, 32, 2), axis=1).max(axis=1)[:, None]
    return xp.log(xp.concatenate([levels, xp.where(levels > 0.5, levels, 1).T.T], axis=1), dtype=xp.float32)


def test_array_code_gives_numpys_values_once_its_stream_has_run():
    import cupy
    import cupyx.scipy.fft

    windows = np.random.default_rng(0).standard_normal((3, 64), np.float32)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        levels = cupy.sort(envelope_levels(cupy.asarray(windows), cupy, cupyx.scipy.fft))
    assert np.isnan(levels.get()).all()
    stream.synchronize()
    np.testing.assert_allclose(levels.get(), np.sort(envelope_levels(windows, np, scipy.fft)), atol=1e-5)


def test_host_and_device_arrays_do_not_mix():
    import cupy

    for mistake in (lambda array: array + np.ones(3), np.asarray, scipy.fft.rfft):
        with pytest.raises(TypeError):
            mistake(cupy.ones(3))


def test_a_graph_needs_its_temporary_arrays_kept():
    import cupy

    def captured(allocator):
        with stream, cupy.cuda.using_allocator(allocator):
            stream.begin_capture()
            result[...] = 2 * (values + 1)
            for waits in (values.get, lambda: values @ values, lambda: cupy.asarray([1])):
                with pytest.raises(RuntimeError, match="capturing"):
                    waits()
            return stream.end_capture()

    stream, pool, values, result = cupy.cuda.Stream(), cupy.cuda.MemoryPool(), cupy.ones(2), cupy.empty(2)
    captured(pool.malloc).launch(stream)
    assert result.tolist() == [4, 4]
    captured(cupy.cuda.MemoryPool().malloc).launch(stream)
    with pytest.raises(Exception, match="freed"):
        stream.synchronize()
