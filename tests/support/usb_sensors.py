"""USB sensors in the test's sysfs, and a sound card that ALSA itself reads from a file."""

import os
from pathlib import Path

from live import write_tree

from edgebear.system import devices

COUNTS_PER_M_S2 = (33_150, 65_020)
DIGIDUCER = "333D01 10012343315065020260131"


def usb(kind, node, port=None, **identity):
    folder = devices.sysfs() / "devices/usb1" / (port or node)
    write_tree(folder, {**identity, f"interface/{node}/dev": "0:0"})
    (devices.sysfs() / "class" / kind).mkdir(parents=True, exist_ok=True)
    (devices.sysfs() / "class" / kind / node).symlink_to(folder / "interface" / node)
    (folder / "interface" / node / "subsystem").symlink_to(devices.sysfs() / "class" / kind)
    return folder / "interface" / node


def sound_card(number, card_id="D333D01", product=DIGIDUCER, port=None, **identity):
    write_tree(devices.sysfs() / "class/sound", {f"card{number}/id": card_id})
    return usb("sound", f"pcmC{number}D0c", port, idVendor="29da", idProduct="0001", product=product, **identity)


def link_as_udev_would(link, folder):
    """/dev/null plays the node, so sysfs is told that its numbers are this device's."""
    numbers = Path("/dev/null").stat().st_rdev
    (devices.sysfs() / "dev/char").mkdir(parents=True, exist_ok=True)
    (devices.sysfs() / f"dev/char/{os.major(numbers)}:{os.minor(numbers)}").symlink_to(folder)
    link.symlink_to("/dev/null")
    return link


def play_on_every_card(counts, folder):
    """Takes 24-bit [frames, channels]. Returns the environment in which ALSA's `hw:` gives them."""
    (folder / "in.raw").write_bytes((256 * counts.round()).astype("<i4").tobytes())
    arguments = "@args [ CARD DEV ]; @args.CARD { type string }; @args.DEV { type integer; default 0 }"
    plugin = f'type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{folder}/in.raw"'
    (folder / "alsa.conf").write_text(f"pcm.hw {{ {arguments}; {plugin} }}")
    return {"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}
