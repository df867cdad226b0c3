"""Finds the card behind an ALSA name such as `hw:2,0`, `hw:CARD=Audio,DEV=0` or `alsa:plughw:2`."""

import re
from dataclasses import dataclass
from pathlib import Path

from edgebear.config.plant import ALSA_PREFIXES
from edgebear.system import devices

_NAME = re.compile(r'(?P<plugin>\w+):(?:CARD=)?"?(?P<card>[\w-]+)"?(?:,(?:DEV=)?(?P<device>\d+))?(?P<rest>,.*)?')


@dataclass(frozen=True)
class CardInput:
    """This is one input of a sound card, as an ALSA name gives it."""

    plugin: str
    card: str
    """It is the card's number, or its id."""
    device: int
    more_arguments: str

    @classmethod
    def parse(cls, name: str) -> "CardInput | None":
        """Returns None for a path, and for a name that gives no card."""
        if not name.startswith(ALSA_PREFIXES) or not (found := _NAME.fullmatch(name.removeprefix("alsa:"))):
            return None
        return cls(found["plugin"], found["card"], int(found["device"] or 0), found["rest"] or "")

    @property
    def folder(self) -> Path | None:
        """Returns the card's folder in sysfs, if the card is present."""
        ids = _card_ids()
        number = next((number for number in ids if ids[number] == self.card), self.card)
        folder = devices.sysfs() / f"class/sound/pcmC{number}D{self.device}c"
        return folder if folder.exists() else None

    @property
    def has_namesake(self) -> bool:
        """ALSA numbers the ids of cards of one kind, as `Audio` and `Audio_1`, in the order of plugging in."""
        ids = _card_ids()
        stems = [re.sub(r"_[0-9A-F]+$", "", each) for each in (ids.get(self.card, self.card), *ids.values())]
        return stems[1:].count(stems[0]) > 1

    @property
    def name_by_id(self) -> str:
        """Returns the same input, with its card's id in place of a number."""
        card = _card_ids().get(self.card, self.card)
        return f"{'alsa:' * (self.plugin != 'hw')}{self.plugin}:CARD={card},DEV={self.device}{self.more_arguments}"


def _card_ids() -> dict[str, str]:
    paths = devices.sysfs().glob("class/sound/card*/id")
    return {path.parent.name.removeprefix("card"): path.read_text().strip() for path in paths}
