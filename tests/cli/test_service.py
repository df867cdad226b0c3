import shlex
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from live import adxl382

from edgebear.config import plant_file

FOLDER = Path("edgebear-service")
# Each of these would hide the GPU's or a sensor's node, lock sysfs, or stop CUDA's compiler or the network.
CRIPPLING = (
    "PrivateDevices DevicePolicy DeviceAllow ProtectClock ProtectKernelTunables MemoryDenyWriteExecute PrivateUsers "
    "DynamicUser PrivateNetwork PrivateTmp ProcSubset InaccessiblePaths ReadOnlyPaths RootDirectory"
)


def unit_of(cli, *options):
    finished = cli("service", *options)
    assert finished.status == 0, finished.err
    settings = defaultdict(list)
    for line in (FOLDER / "edgebear.service").read_text().splitlines():
        if "=" in line and not line.startswith("#"):
            key, _, value = line.partition("=")
            settings[key] += shlex.split(value)
    return finished, settings


@pytest.mark.parametrize("options", [(), ("--state", 'my "100%" $state', "--http", "0.0.0.0:80")])
def test_systemd_accepts_the_unit_and_it_leaves_the_gpu_the_sensors_and_the_caches_usable(cli, program, options):
    adxl382()
    finished, unit = unit_of(cli, "--device", "/dev/edgebear-absent", *options)
    verify = [program("systemd-analyze"), "verify", FOLDER / "edgebear.service"]
    verified = subprocess.run(verify, capture_output=True, text=True, check=False)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")

    assert not set(CRIPPLING.split()) & set(unit)
    assert (unit["Type"], unit["Restart"], unit["ProtectSystem"]) == (["notify"], ["always"], ["strict"])
    assert unit["WatchdogSec"]
    assert {"video", "audio", "dialout", "plugdev"} <= set(unit["SupplementaryGroups"])
    writable = [Path("/var/lib", *unit["StateDirectory"]), Path("/var/cache", *unit["CacheDirectory"])]
    writable += [Path(path.lstrip("-").replace("%%", "%")) for path in unit["ReadWritePaths"]]
    caches = dict(each.split("=") for each in unit["Environment"])
    assert {"EDGEBEAR_CACHE", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "TMPDIR"} <= set(caches)
    for path in (*caches.values(), plant_file.read(FOLDER / "plant.toml").state):
        assert any(Path(path).is_relative_to(folder) for folder in writable)
    assert ("EDGEBEAR_TOKEN" in finished.out) == bool(unit["AmbientCapabilities"]) == bool(options)
    assert 'ATTR{name}=="adxl382", SYMLINK+="edgebear-absent"' in (FOLDER / "70-edgebear.rules").read_text()


def test_the_units_command_runs_what_was_asked_on_a_pinned_back_end(cli):
    _, unit = unit_of(cli, "--device", "sim", "--name", 'pump "7" %i\nUser=x', "--model", "mtl-cnn", "--state", "state")
    assert plant_file.read(FOLDER / "plant.toml").backend == "onnxruntime"
    command = [word.replace("/etc/edgebear", str(FOLDER)) for word in unit["ExecStart"]]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.count('pump "7" %i') == output.count("mtl-cnn:") == 4
    assert Path("state/state.sqlite").is_file()


def test_a_gpus_owner_is_not_pinned_to_the_cpu_unawares(cli, bare_gpu):
    assert "pip install" in cli("service", "--device", "sim").complaint
    assert cli("service", "--device", "sim", "--backend", "onnxruntime").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--device - --rate 100", "no standard input"),
        ("--device /dev/null", "no IIO, ALSA or serial"),
        ("--device sim --backend tensorrt", "needs an NVIDIA GPU"),
        ("--device sim --user nobody-at-all", "no user"),
        ("--device sim --model resnet", "Unknown model"),
        ("--device sim --http x", "no address"),
        ("--device sim --mqtt x", "no broker"),
    ],
)
def test_mistakes_get_one_line_and_no_file(cli, arguments, cause):
    assert cause in cli("service", *arguments.split()).complaint
    assert not FOLDER.exists()
