"""Defines a rolling bearing's geometry, and the rates at which its faults strike."""

import math
import re
from dataclasses import dataclass

from edgebear.errors import EdgebearError

EXAMPLE = "balls=9,ball_mm=7.94,pitch_mm=39.04,angle_deg=0"
MULTIPLES_EXAMPLE = "bpfo=3.05,bpfi=4.95"
MOST_MULTIPLE = 60


@dataclass(frozen=True)
class Bearing:
    balls: int
    ball_mm: float
    pitch_mm: float
    angle_deg: float = 0.0

    @property
    def _ratio(self) -> float:
        return self.ball_mm / self.pitch_mm * math.cos(math.radians(self.angle_deg))

    @property
    def cage_order(self) -> float:
        """This is the FTF: the turns of the cage for each turn of the shaft."""
        return (1 - self._ratio) / 2

    @property
    def fault_orders(self) -> dict[str, float]:
        """Returns the impacts for each turn of the shaft. A damaged element strikes both races as it spins."""
        return {
            "outer_race": self.balls * self.cage_order,
            "inner_race": self.balls * (1 - self.cage_order),
            "rolling_element": self.pitch_mm / self.ball_mm * (1 - self._ratio**2),
        }

    @property
    def modulation_orders(self) -> dict[str, float]:
        """A fault that moves passes in and out of the load zone: with the shaft, or with the cage."""
        return {"outer_race": 0.0, "inner_race": 1.0, "rolling_element": self.cage_order}


# Makers differ inside the same outer dimensions. These are the usual ones.
CATALOGUE = {
    "6203": Bearing(balls=8, ball_mm=6.75, pitch_mm=28.5),
    "6205": Bearing(balls=9, ball_mm=7.94, pitch_mm=39.04),
    "6206": Bearing(balls=9, ball_mm=9.53, pitch_mm=46.0),
    "6207": Bearing(balls=9, ball_mm=11.11, pitch_mm=53.5),
    "6308": Bearing(balls=8, ball_mm=15.08, pitch_mm=65.0),
    "6309": Bearing(balls=8, ball_mm=17.46, pitch_mm=72.5),
    "6310": Bearing(balls=8, ball_mm=19.05, pitch_mm=80.0),
}


@dataclass(frozen=True)
class MountedBearing:
    """This is one of a machine's bearings, as the impacts that each fault gives in one turn of its own shaft."""

    name: str
    """This is the bearing as the user gave it."""
    bpfo: float
    bpfi: float
    twice_bsf: float | None = None
    ftf: float | None = None
    ratio: float = 1.0
    """Its shaft turns this many times for each turn of the one whose speed is given."""

    @classmethod
    def of(cls, geometry: Bearing, name: str | None = None) -> "MountedBearing":
        name = name or next((key for key, each in CATALOGUE.items() if each == geometry), "bearing")
        bpfo, bpfi, twice_bsf = geometry.fault_orders.values()
        return cls(name, bpfo, bpfi, twice_bsf, geometry.cage_order)

    @property
    def fault_orders(self) -> dict[str, float]:
        """These are the impacts in each turn of the shaft whose speed is given, for each part that is known."""
        orders = {"outer_race": self.bpfo, "inner_race": self.bpfi, "rolling_element": self.twice_bsf}
        return {part: self.ratio * order for part, order in orders.items() if order}


def parse_mounted_bearing(text: str) -> MountedBearing | None:
    """Takes a designation, a geometry or the maker's multiples. Returns None for a designation that is not known."""
    if "bpf" in text.lower():
        return _from_multiples(text)
    if not text.strip() or "=" in text or _designation(text) in CATALOGUE:
        return MountedBearing.of(parse_bearing(text), text.strip())
    return None


def unknown_bearing_notice(text: str) -> str:
    return (
        f"The bearing {text!r} is not in the catalogue, so damage is found but its part is not named. "
        f"Give the multiples from its maker's data sheet, like --bearing {MULTIPLES_EXAMPLE}."
    )


def _designation(text: str) -> str:
    match = re.fullmatch(r"(?:[a-z]+ ?)?(\d{4})(?:[-/ a-z].*)?", text.strip().lower())
    return match[1] if match else ""


def _values(text: str) -> dict[str, float]:
    return {key: float(value) for key, value in (pair.split("=") for pair in text.lower().replace(" ", "").split(","))}


def _from_multiples(text: str) -> MountedBearing:
    try:
        values = _values(text)
        bpfo, bpfi, bsf, ftf = values.pop("bpfo"), values.pop("bpfi"), values.pop("bsf", None), values.pop("ftf", None)
        if values:
            raise KeyError(values)
    except (ValueError, KeyError) as error:
        raise EdgebearError(f"{text!r} is not a valid bearing. Write it like {MULTIPLES_EXAMPLE}.") from error
    # The inner race is struck at least as often as the outer, and the two add up to the number of elements.
    is_possible = 1 < bpfo <= bpfi <= min(2.5 * bpfo, MOST_MULTIPLE) and 0.25 <= (ftf or 0.4) <= 0.5
    if not is_possible or not 0.5 < (bsf or 1) < MOST_MULTIPLE or 0 in (bsf, ftf):
        raise EdgebearError(
            f"No bearing has {text}. Give multiples of the shaft's speed, not Hz, "
            "with BPFO under BPFI and FTF under 0.5."
        )
    # Some makers publish the element's defect frequency, which is twice its spin. The races show which one this is.
    size = max((bpfi - bpfo) / (bpfi + bpfo), 1e-3)
    is_twice = bsf is not None and bsf > 1.5 * (1 - size**2) / (2 * size)
    return MountedBearing(text.strip(), bpfo, bpfi, bsf and bsf * (1 if is_twice else 2), ftf)


def parse_bearing(text: str) -> Bearing:
    """Takes a designation, whose seal and clearance suffixes change nothing, or a geometry such as EXAMPLE."""
    if "=" not in text:
        if (designation := _designation(text)) not in CATALOGUE:
            raise EdgebearError(f"Unknown bearing {text!r}. Choose from {', '.join(CATALOGUE)}, or give {EXAMPLE}.")
        return CATALOGUE[designation]
    try:
        values = _values(text)
        balls = values.pop("balls")
        bearing = Bearing(int(balls), **values)
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise EdgebearError(f"{text!r} is not a valid bearing geometry. Write it like {EXAMPLE}.") from error
    fits = 0 < bearing.ball_mm * balls < math.pi * bearing.pitch_mm < bearing.ball_mm * 1000
    if (
        not fits
        or bearing.ball_mm >= bearing.pitch_mm
        or balls != bearing.balls
        or balls < 3
        or not 0 <= bearing.angle_deg <= 90
    ):
        raise EdgebearError(
            f"No bearing has {text}. Give three or more whole elements that fit around the pitch diameter, "
            "and an angle from 0 to 90."
        )
    return bearing
