import shlex
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from live import adxl382, write_tree
from usb_sensors import sound_card, usb

from edgebear.config import plant_file
from edgebear.system import devices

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
    assert unit["ExecReload"][1:] == ["-HUP", "$MAINPID"]
    assert "nvpmodel.service" in unit["After"]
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


def stored(cli, device):
    """Returns the sensor as the service will see it, and its udev rule."""
    unit_of(cli, "--device", device)
    (sensor,) = plant_file.read(FOLDER / "plant.toml").sensor
    return sensor, "".join((FOLDER / "70-edgebear.rules").read_text().splitlines()[1:])


@pytest.mark.parametrize("form", ["hw:{},0", "hw:{}", "alsa:hw:CARD={},DEV=0", "/dev/snd/pcmC{}D0c", "hw:Audio{}"])
@pytest.mark.parametrize("has_serials", [True, False])
def test_two_cards_keep_their_names_when_their_numbers_swap(cli, form, has_serials):
    def boot(numbers):
        shutil.rmtree(devices.sysfs(), ignore_errors=True)
        for port, number in zip("12", numbers, strict=True):
            sound_card(number, f"Audio{number}", port=f"1-{port}", **{"serial": f"S{port}"} if has_serials else {})
        found = [stored(cli, form.format(number)) for number in numbers]
        assert [sensor.name for sensor, _ in found] == [Path(form.format(number)).name for number in numbers]
        return [(sensor.device, rule) for sensor, rule in found]

    before = boot([2, 3])
    assert boot([3, 2]) == before
    assert before[0][0] != before[1][0]
    for port, (device, rule) in zip("12", before, strict=True):
        assert (f'ATTRS{{serial}}=="S{port}"' if has_serials else f'KERNELS=="1-{port}"') in rule
        assert f'SYMLINK+="{device.removeprefix("/dev/")}"' in rule


@pytest.mark.parametrize("device", ["/dev/ttyACM0", "/dev/iio:device0"])
def test_other_numbered_nodes_become_links_too(cli, device):
    adxl382()
    usb("tty", "ttyACM0", idVendor="0483", idProduct="5740")
    sensor, rule = stored(cli, device)
    assert sensor.device.startswith("/dev/edgebear-")
    assert "KERNELS==" in rule
    assert f'SYMLINK+="{Path(sensor.device).name}"' in rule


def test_a_built_in_card_and_a_plug_in_go_by_the_cards_id(cli):
    write_tree(devices.sysfs() / "class/sound", {"card1/id": "APE", "pcmC1D3c/dev": "0:0"})
    sound_card(2)
    assert stored(cli, "hw:1,3")[0].device == "hw:CARD=APE,DEV=3"
    assert stored(cli, "alsa:dsnoop:2")[0].device == "alsa:dsnoop:CARD=D333D01,DEV=0"
    assert stored(cli, "alsa:iepe")[0].device == "alsa:iepe"
    sound_card(3, "D333D01_1", product="333D01 10099993300065000260131", serial="9999")
    assert "may swap" in cli("service", "--device", "alsa:dsnoop:2").complaint


def test_a_gpus_owner_is_not_pinned_to_the_cpu_unawares(cli, bare_gpu):
    assert "pip install" in cli("service", "--device", "sim").complaint
    assert cli("service", "--device", "sim", "--backend", "onnxruntime").status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--device - --rate 100", "no standard input"),
        ("--device hw:2,0", "There is no hw:2,0. Plug it in"),
        ("--device /dev/null", "not an IIO, ALSA or serial"),
        ("--device sim --backend tensorrt", "needs an NVIDIA GPU"),
        ("--device sim --user nobody-at-all", "no user"),
        ("--device sim --model resnet", "Unknown model"),
        ("--device sim --http x", "not a valid address"),
        ("--device sim --mqtt x", "not a valid broker"),
    ],
)
def test_mistakes_get_one_line_and_no_file(cli, arguments, cause):
    assert cause in cli("service", *arguments.split()).complaint
    assert not FOLDER.exists()
