"""A rolling bearing's geometry, and the rates at which its faults strike."""

import math
from dataclasses import dataclass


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


BEARING_6205 = Bearing(balls=9, ball_mm=7.94, pitch_mm=39.04)
