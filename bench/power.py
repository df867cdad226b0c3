"""Reads power: the whole board's from sysfs on a Jetson, and the GPU's from NVML on a desktop."""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from edgebear.system import hardware

SETTLING_S, MEASURING_S, SAMPLING_S = 1.0, 0.5, 0.05  # NVML averages over the last second
ROOT = Path("/")


@dataclass(frozen=True)
class Draw:
    watts: float
    millijoules_per_window: float


@cache
def nvml() -> tuple[Any, Any] | None:
    """Returns the library and the handle of the GPU that CUDA uses, where NVML is installed and works."""
    gpu = hardware.find_gpu()
    if not gpu or hardware.is_jetson() or not hardware.is_installed("pynvml"):
        return None
    import pynvml

    try:
        pynvml.nvmlInit()
        return pynvml, pynvml.nvmlDeviceGetHandleByPciBusId(gpu.pci_bus)
    except pynvml.NVMLError:
        return None


def board_watts(root: Path = ROOT) -> float | None:
    """Thor's INA238, or else from the INA3221 monitors: VDD_IN where there is one, or the sum of the rails."""
    for microwatts in root.glob("sys/bus/i2c/drivers/ina238/*/hwmon/hwmon*/power1_input"):
        return int(microwatts.read_text()) / 1e6
    rails = {}
    for label in root.glob("sys/bus/i2c/drivers/ina3221/*/hwmon/hwmon*/in[123]_label"):
        number, name = label.name[2], label.read_text().strip()
        try:
            millivolts, milliamps = (
                int(label.with_name(f"{kind}{number}_input").read_text()) for kind in ("in", "curr")
            )
        except OSError:  # a channel that is not connected
            continue
        rails[name] = millivolts * milliamps / 1e6
    rails.pop("VDDQ_VDD2_1V8AO", None)  # an AGX Orin feeds it from VIN_SYS_5V0
    return rails.get("VDD_IN", sum(rails.values())) if rails else None


def watts(on_gpu: bool) -> float | None:
    if not on_gpu or not (found := nvml()):
        return board_watts()
    library, handle = found
    try:
        return float(library.nvmlDeviceGetPowerUsage(handle) / 1000)
    except library.NVMLError:
        return None


def measure_draw(call: Callable[[], object], read_watts: Callable[[], float | None]) -> Draw | None:
    """Measures the power while `call` runs back to back. Idle power is included."""
    if read_watts() is None:
        return None
    _repeat(call, SETTLING_S)
    readings, spells = [], []
    for _ in range(round(MEASURING_S / SAMPLING_S)):
        spells.append(_repeat(call, SAMPLING_S))
        readings.append(read_watts() or 0.0)
    mean_watts = statistics.fmean(readings)
    return Draw(round(mean_watts, 2), round(1000 * mean_watts * statistics.fmean(spells), 3))


def _repeat(call: Callable[[], object], duration_s: float) -> float:
    """Returns the seconds that a call took."""
    start_s, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - start_s < duration_s:
        call()
        calls += 1
    return (time.perf_counter() - start_s) / calls


def power_mode(root: Path = ROOT) -> str | None:
    status, modes = root / "var/lib/nvpmodel/status", root / "etc/nvpmodel.conf"
    if status.is_file() and modes.is_file() and (current := re.search(r"pmode:0*(\d+)", status.read_text())):
        mode = re.search(rf"^\s*<\s*POWER_MODEL\s+ID={current[1]}\s+NAME=(\S+)", modes.read_text(), re.MULTILINE)
        return f"nvpmodel {current[1]}" + (f" ({mode[1]})" if mode else "")
    if found := nvml():
        library, handle = found
        try:
            return f"GPU limit {library.nvmlDeviceGetEnforcedPowerLimit(handle) / 1000:.0f} W"
        except library.NVMLError:
            pass
    governor = root / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
    return f"CPU governor {governor.read_text().strip()}" if governor.is_file() else None
