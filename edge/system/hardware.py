"""Finds what this machine has, without importing any GPU package."""

import ctypes
import os
import platform
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

JETSON_MARK = Path("/etc/nv_tegra_release")
BOARD_MODEL = Path("/proc/device-tree/model")
TENSORRT_MODULES = ("tensorrt", "tensorrt_rtx")
_MULTIPROCESSORS, _CAPABILITY_MAJOR, _CAPABILITY_MINOR = 16, 75, 76  # of the driver's CUdevice_attribute


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str
    cuda_version: tuple[int, int]
    """It is the newest that the driver supports."""
    pci_bus: str
    multiprocessors: int
    """It is the count of SMs that are on, which a Jetson's power mode sets."""

    @property
    def description(self) -> str:
        """Every Orin has the same name and capability, so the board and the count of SMs are named too."""
        board = f" on {BOARD_MODEL.read_text().partition(chr(0))[0]}" if is_jetson() and BOARD_MODEL.is_file() else ""
        return f"{self.name}{board} (compute capability {self.capability}, {self.multiprocessors} SMs)"


@cache
def find_gpu() -> Gpu | None:
    """Returns the first visible NVIDIA GPU, as its driver reports it."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":  # all are hidden, so CUDA need not start
        return None
    try:
        driver = ctypes.CDLL("nvcuda.dll" if platform.system() == "Windows" else "libcuda.so.1")
    except OSError:
        return None
    device, major, minor, version, multiprocessors = (ctypes.c_int() for _ in range(5))
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return None
    name, pci_bus = ctypes.create_string_buffer(256), ctypes.create_string_buffer(32)
    driver.cuDeviceGetPCIBusId(pci_bus, len(pci_bus), device)
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
    driver.cuDeviceGetAttribute(ctypes.byref(multiprocessors), _MULTIPROCESSORS, device)
    driver.cuDriverGetVersion(ctypes.byref(version))
    cuda_version = (version.value // 1000, version.value % 1000 // 10)
    capability = f"{major.value}.{minor.value}"
    return Gpu(name.value.decode(), capability, cuda_version, pci_bus.value.decode(), multiprocessors.value)


def is_jetson() -> bool:
    return JETSON_MARK.exists()


def cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def is_installed(module: str) -> bool:
    return find_spec(module) is not None


def tensorrt_module() -> str | None:
    """Returns the module name of TensorRT proper if it is installed, or else that of TensorRT-RTX."""
    return next(filter(is_installed, TENSORRT_MODULES), None)
