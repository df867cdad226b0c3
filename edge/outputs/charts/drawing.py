"""Draws one chart as SVG. ElementTree writes it, so every label stays text."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 440, 190, 42, 8, 18, 20
POINTS = 600


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    labels: Sequence[tuple[float, str]] = ()
    """In place of round numbers."""

    @classmethod
    def around(cls, *values: ArrayLike) -> "Axis":
        known = np.concatenate([np.ravel(np.asarray(each, float)) for each in values])
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
        return cls(low, low + 1.05 * (high - low or abs(low) or 1))

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        return np.asarray((np.asarray(values, float) - self.low) / (self.high - self.low or 1)).clip(0, 1)

    def ticks(self) -> Sequence[tuple[float, str]]:
        rough = (self.high - self.low or 1) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        values = (step * each for each in range(math.ceil(self.low / step), math.floor(self.high / step) + 1))
        return self.labels or [(value, f"{value:.5g}") for value in values]


class Chart:
    def __init__(self, title: str, across: Axis, up: Axis) -> None:
        self._across, self._up, self._legend_x = across, up, LEFT
        self._figure = Element("figure")
        SubElement(self._figure, "figcaption").text = title
        self._svg = SubElement(
            self._figure, "svg", {"viewBox": f"0 0 {WIDTH} {HEIGHT}", "role": "img", "aria-label": title}
        )
        for value, label in up.ticks():
            self.level(value, "grid")
            self._text(label, LEFT - 4, self._y(value) + 4, "end")
        for value, label in across.ticks():
            share = across.share(value)
            self._text(
                label, self._x(value), HEIGHT - 5, "start" if share == 0 else "end" if share > 0.96 else "middle"
            )

    def html(self) -> str:
        return tostring(self._figure, "unicode", method="html")

    def curve(self, xs: ArrayLike, ys: ArrayLike, kind: str = "curve") -> "Chart":
        """NaN breaks it. A long one is thinned by taking peaks, so that no tone is lost."""
        across, up = np.asarray(xs, float), np.asarray(ys, float)
        if len(across):
            starts = np.arange(0, len(across), -(-len(across) // POINTS))
            middles = (across[starts] + across[np.append(starts[1:], len(across)) - 1]) / 2
            points = zip(self._x(middles).tolist(), self._y(np.fmax.reduceat(up, starts)).tolist(), strict=True)
            steps, pen = [], "M"
            for x, y in points:
                steps.append("" if math.isnan(y) else f"{pen}{x:.1f} {y:.1f}{'h0' * (pen == 'M')}")
                pen = "M" if math.isnan(y) else "L"
            self._add("path", kind, d="".join(steps))
        return self

    def ranges(self, xs: ArrayLike, lows: ArrayLike, highs: ArrayLike) -> "Chart":
        columns = zip(self._x(xs).tolist(), self._y(lows).tolist(), self._y(highs).tolist(), strict=True)
        strokes = (f"M{x:.1f} {low:.1f}V{high:.1f}" for x, low, high in columns if not math.isnan(low))
        self._add("path", "curve", d="".join(strokes))
        return self

    def image(self, png: bytes) -> "Chart":
        href = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        size = {"width": WIDTH - LEFT - RIGHT, "height": HEIGHT - TOP - BOTTOM}
        self._add("image", "", href=href, x=LEFT, y=TOP, preserveAspectRatio="none", **size)
        return self

    def level(self, value: float, kind: str) -> None:
        self._add("path", kind, d=f"M{LEFT} {self._y(value):.1f}H{WIDTH - RIGHT}")

    def upright(self, value: float, kind: str) -> None:
        if self._across.low <= value <= self._across.high:
            self._add("path", kind, d=f"M{self._x(value):.1f} {TOP}V{HEIGHT - BOTTOM}")

    def shade(self, start: float, end: float, kind: str) -> None:
        left, width = self._x(start), max(self._x(end) - self._x(start), 0.5)
        self._add("rect", f"shade {kind}", x=f"{left:.1f}", y=TOP, width=f"{width:.1f}", height=HEIGHT - TOP - BOTTOM)

    def legend(self, label: str, kind: str) -> None:
        self._text(label, self._legend_x, TOP - 6, "start", kind)
        self._legend_x += 6 * len(label) + 8

    def _x(self, values: ArrayLike) -> Any:
        return LEFT + self._across.share(values) * (WIDTH - LEFT - RIGHT)

    def _y(self, values: ArrayLike) -> Any:
        return HEIGHT - BOTTOM - self._up.share(values) * (HEIGHT - TOP - BOTTOM)

    def _text(self, text: str, x: float, y: float, anchor: str, kind: str = "") -> None:
        self._add("text", kind, x=f"{x:.1f}", y=f"{y:.1f}", **{"text-anchor": anchor}).text = text

    def _add(self, tag: str, kind: str, **attributes: object) -> Element:
        return SubElement(self._svg, tag, {name: str(each) for name, each in ({"class": kind} | attributes).items()})
