"""A rolling bearing's geometry, and the rates at which its faults strike."""

import math
import re
from dataclasses import dataclass

from edgebear.errors import EdgebearError

EXAMPLE = "balls=9,ball_mm=7.94,pitch_mm=39.04,angle_deg=0"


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
        """Turns of the cage for each turn of the shaft."""
        return (1 - self._ratio) / 2

    @property
    def fault_orders(self) -> dict[str, float]:
        """Impacts for each turn of the shaft. A damaged element strikes both races as it spins."""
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


def parse_bearing(text: str) -> Bearing:
    """A designation, whose seal and clearance suffixes change nothing, or a geometry such as EXAMPLE."""
    if "=" not in text:
        designation = re.fullmatch(r"(?:[a-z]+ ?)?(\d{4})(?:[-/ a-z].*)?", text.strip().lower())
        if not designation or designation[1] not in CATALOGUE:
            raise EdgebearError(f"Unknown bearing {text!r}. Choose from {', '.join(CATALOGUE)}, or give {EXAMPLE}.")
        return CATALOGUE[designation[1]]
    try:
        pairs = [pair.split("=") for pair in text.lower().replace(" ", "").split(",")]
        values = {key: float(value) for key, value in pairs}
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
