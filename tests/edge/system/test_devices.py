import importlib.util
import os
from pathlib import Path

import pytest
from live import adxl382, write_tree
from usb_sensors import usb

from edgebear.system import devices


def claim_for(subsystem, name):
    """Has sysfs say that /dev/null is such a device."""
    sysfs, numbers = devices.sysfs(), Path("/dev/null").stat().st_rdev
    folder = sysfs / "devices" / name
    for made in (folder, sysfs / "dev/char", sysfs / "class" / subsystem):
        made.mkdir(parents=True, exist_ok=True)
    (folder / "subsystem").symlink_to(sysfs / "class" / subsystem)
    (sysfs / f"dev/char/{os.major(numbers)}:{os.minor(numbers)}").symlink_to(folder)
    Path("accel").symlink_to("/dev/null")
    return "accel"


def test_a_missing_node_gets_the_sensors_and_the_rule(cli):
    assert "Sensors found: none" in cli("run", "--device", "/dev/edgebear-absent").complaint
    adxl382()
    complaint = cli("run", "--device", "/dev/edgebear-absent").complaint
    assert (
        "There is no /dev/edgebear-absent. Sensors found: /dev/iio:device0 (adxl382, IIO accelerometer)." in complaint
    )
    assert 'ATTR{name}=="adxl382", SYMLINK+="edgebear-absent", GROUP="plugdev"' in complaint


@pytest.mark.parametrize("device", ["/dev/ttyACM77", "/dev/iio:device77", "/dev/snd/pcmC77D0c", "/dev/serial/by-id/77"])
@pytest.mark.parametrize("command", ["run", "service"])
def test_an_unplugged_node_is_never_linked_to_another_sensor(cli, command, device):
    adxl382()
    complaint = cli(command, "--device", device).complaint
    assert f"There is no {device}. Plug it in" in complaint
    assert "SYMLINK" not in complaint


def test_a_missing_fifo_in_shared_memory_is_nothing_to_plug_in(cli):
    complaint = cli("run", "--device", "/dev/shm/edgebear-absent").complaint
    assert "There is no /dev/shm/edgebear-absent. Sensors found" in complaint


def test_a_tpu_is_named(cli):
    device = claim_for("accel", "accel0")
    complaint = cli("run", "--device", device).complaint
    assert "is a TPU or an NPU" in complaint
    assert 'SYMLINK+="vibration0"' in complaint


def test_an_unreadable_node_is_named(cli, monkeypatch):
    device = claim_for("iio", "iio:device3")
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "may not read" in cli("run", "--device", device).complaint


@pytest.mark.parametrize(("name", "cause"), [("pcmC31D7c", "cannot read hw:31,7"), ("controlC1", "not an audio input")])
def test_a_sound_node_is_opened_as_its_own_card(cli, need, name, cause):
    need(importlib.util.find_spec("alsaaudio"), "the alsa extra")
    assert cause in cli("run", "--device", claim_for("sound", name)).complaint


def test_usb_sensors_are_found_and_their_own_text_cannot_break_a_rule():
    usb("sound", "pcmC2D0c", idVendor="29da", idProduct="0001", product="333D01", serial='1", RUN+="/bin/evil')
    usb("tty", "ttyACM0", idVendor="0483", idProduct="5740")
    audio, serial = devices.find_sensors()
    assert (audio.node, audio.description, serial.node) == ("/dev/snd/pcmC2D0c", "333D01, USB audio", "/dev/ttyACM0")
    assert 'ATTRS{idVendor}=="29da", ATTRS{idProduct}=="0001", ATTRS{serial}=="1???RUN????bin?evil", ' in audio.rule()


def test_two_sensors_of_a_kind_are_told_apart_by_their_ports():
    for number in "01":
        folder = devices.sysfs() / f"devices/spi0.{number}/iio:device{number}"
        write_tree(folder, {"name": "adxl382", "buffer0/in_accel_x_en": 0})
        (devices.sysfs() / "bus/iio/devices").mkdir(parents=True, exist_ok=True)
        (devices.sysfs() / "bus/iio/devices" / folder.name).symlink_to(folder)
        usb("tty", f"ttyACM{number}", idVendor="0483", idProduct="5740", **{"interface/bInterfaceNumber": "02"})
    assert [sensor.match.partition("KERNELS==")[2] for sensor in devices.find_sensors()] == [
        '"spi0.0"',
        '"spi0.1"',
        *(f'"ttyACM{number}", ENV{{ID_USB_INTERFACE_NUM}}=="02"' for number in "01"),
    ]
