"""The kernels' own source: compiled for real GPUs, run on the CPU, and run on a GPU if there is one."""

import ctypes
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from references import OTHER_FEATURES, RAW_FEATURES, SHIPPED_FEATURES, assert_matches_scipy, hard_signals

from edgebear.dsp.features.base import COMPILE_OPTIONS

SHIM = Path(__file__).parents[3] / "support" / "cuda_on_cpu.cpp"
SMALL_FEATURES = [OTHER_FEATURES[0], OTHER_FEATURES[1], OTHER_FEATURES[-1], RAW_FEATURES[1]]


@pytest.fixture
def run_on_cpu(program, tmp_path):
    def run(features, windows, sanitizers, source=None):
        (tmp_path / "kernel.cu").write_text(source or features.kernel.source)
        flags = ["-std=c++20", "-O1", "-pthread", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all"]
        flags += [f"-DKERNEL={features.kernel.name}", f"-I{tmp_path}", "-o", tmp_path / "kernel"]
        subprocess.run([program("g++"), *flags, SHIM], check=True)
        sizes = [len(windows), windows.size, len(windows) * np.prod(features.shape)]
        # The sanitizers cannot cope with the wide address randomisation of recent kernels.
        command = [program("setarch"), "-R", tmp_path / "kernel", *map(str, sizes)]
        done = subprocess.run(command, input=windows.tobytes(), capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()
        return np.frombuffer(done.stdout, np.float32).reshape(-1, *features.shape)

    return run


@pytest.mark.parametrize("features", SHIPPED_FEATURES + OTHER_FEATURES[3:5] + RAW_FEATURES, ids=repr)
def test_source_matches_scipy_on_the_cpu(features, run_on_cpu):
    windows = hard_signals(features.window_samples)
    assert_matches_scipy(features, windows, run_on_cpu(features, windows, "address,undefined"))


@pytest.mark.parametrize("features", SMALL_FEATURES, ids=repr)
def test_source_has_no_race(features, run_on_cpu):
    windows = hard_signals(features.window_samples)[:2]
    assert_matches_scipy(features, windows, run_on_cpu(features, windows, "thread"))


def test_a_missing_barrier_would_be_caught(run_on_cpu):
    features = SMALL_FEATURES[2]
    broken = features.kernel.source.replace("__syncthreads();", "", 1)
    with pytest.raises(AssertionError, match="data race"):
        run_on_cpu(features, hard_signals(1024)[:1], "thread", broken)


@pytest.mark.parametrize("architecture", ["sm_87", "sm_90"])
@pytest.mark.parametrize("features", SHIPPED_FEATURES + OTHER_FEATURES[3:5] + RAW_FEATURES, ids=repr)
def test_compiles_with_nvrtc(features, architecture, need):
    found = sorted(Path(sysconfig.get_path("platlib")).glob("nvidia/*/lib/libnvrtc.so.*"))
    nvrtc = ctypes.CDLL(str(need(found, "the package nvidia-cuda-nvrtc-cu12")[0]))
    handle, size = ctypes.c_void_p(), ctypes.c_size_t()
    source = features.kernel.source.encode()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(handle), source, b"kernel.cu", 0, None, None) == 0
    options = [option.encode() for option in (*COMPILE_OPTIONS, f"--gpu-architecture={architecture}")]
    status = nvrtc.nvrtcCompileProgram(handle, len(options), (ctypes.c_char_p * len(options))(*options))
    nvrtc.nvrtcGetProgramLogSize(handle, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(handle, log)
    assert (status, log.value) == (0, b"")
    nvrtc.nvrtcGetCUBINSize(handle, ctypes.byref(size))
    assert size.value > 0


@pytest.mark.gpu
@pytest.mark.parametrize("features", SHIPPED_FEATURES + OTHER_FEATURES + RAW_FEATURES, ids=repr)
def test_matches_scipy_on_the_gpu(features):
    from edgebear.dsp.features.cuda import CudaFeatures

    windows = np.tile(hard_signals(features.window_samples), (50, 1))
    computed = CudaFeatures(features)(windows)
    assert_matches_scipy(features, windows[:6], computed[:6])
    np.testing.assert_array_equal(computed, np.concatenate([computed[:6]] * 50))
