"""Replaces a sensor's name that follows the order of plugging in with one that is the same at every boot."""

import zlib
from dataclasses import replace

from edgebear.errors import EdgebearError
from edgebear.system import devices
from edgebear.system.sound_cards import CardInput


def stable_name(device: str) -> tuple[str, str | None]:
    """Returns a name that stays with the sensor that is behind `device` now, and any udev rule that this name needs."""
    sensors = {each.node: each for each in devices.find_sensors()}
    if not (card := CardInput.parse(device)):
        return _link_to(sensors[device]) if device in sensors else (device, None)
    if not (folder := card.folder):
        if card.card.isdigit():
            raise EdgebearError(f"There is no {device}. Plug it in, so that the service can tell it from other cards.")
        return device, None
    sensor = sensors.get(f"/dev/snd/{folder.name}")
    if sensor and card.plugin == "hw":
        return _link_to(sensor)
    if card.has_namesake:
        raise EdgebearError(f"{device} may swap with another card of its kind at boot. Give hw:{card.card} instead.")
    return card.name_by_id, None


def _link_to(sensor: devices.Device) -> tuple[str, str]:
    # With no serial number, only its port would tell it from another of its kind that is added later.
    if "ATTRS{serial}" not in sensor.match and sensor.port not in sensor.match:
        sensor = replace(sensor, match=f"{sensor.match}, {sensor.port}")
    link = f"edgebear-{zlib.crc32(sensor.match.encode()):08x}"
    return f"/dev/{link}", sensor.rule(link)
