"""Draws one chart as SVG. ElementTree writes it, so every label stays text.

Only the curves stretch with the page. Text keeps its size, and is placed in per cent across and in pixels down.
"""

import base64
import io
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgebear.outputs.charts.axes import Axis

WIDTH, PLOT_PX, TOP_PX, BOTTOM_PX, ROW_PX = 1000, 140, 10, 22, 15
COLUMNS, THINNEST_SHADE = 600, 4
LETTER_PX, NARROWEST_PX, RIGHT_PX = 7.5, 240, 20
# From quiet to loud, and ever lighter, so that it also prints in grey.
PALETTE = np.array([(15, 10, 45), (75, 25, 115), (170, 50, 110), (240, 120, 60), (252, 240, 170)])
SHADES = 63


class Chart:
    def __init__(self, title: str, across: Axis, up: Axis, label_rows: int = 0, plot_px: int = PLOT_PX) -> None:
        self.title, self._across, self._up = title, across, up
        self._top = TOP_PX + label_rows * ROW_PX
        self._bottom, self._labelled_to = self._top + plot_px, dict[int, float]()
        self._figure, height = Element("figure"), self._bottom + BOTTOM_PX
        SubElement(self._figure, "figcaption").text = title
        self._svg = _add(self._figure, "svg", "chart", height=height, role="img", **{"aria-label": title})
        self._plot = _add(self._svg, "svg", "plot", viewBox=f"0 0 {WIDTH} {height}", preserveAspectRatio="none")
        for value, label in up.ticks():
            self._path("grid", f"M0 {self._y(value):.1f}H{WIDTH}")
            self._text(label, 0, self._y(value) + 4, "end", dx=-5)
        self._path("axis", f"M0 {self._top}V{self._bottom}H{WIDTH}")
        for value, label in across.ticks():
            x = self._x(value)
            self._path("axis", f"M{x:.1f} {self._bottom}v5")
            overhang_px = len(label) * LETTER_PX / 2 - (1 - x / WIDTH) * NARROWEST_PX - RIGHT_PX
            self._text(label, x, height - 4, "middle", "tick", dx=-round(max(overhang_px, 0)))

    def html(self) -> str:
        return tostring(self._figure, "unicode", method="html")

    def note(self, text: str) -> "Chart":
        _add(self._figure, "p", "note").text = text
        return self

    def key(self, kinds: list[str]) -> "Chart":
        """Says what each shading means."""
        line = _add(self._figure, "p", "note") if kinds else None
        for kind in kinds if line is not None else ():
            _add(line, "span", f"key {kind}").text = kind.replace("_", " ")
        return self

    def curve(self, xs: ArrayLike, ys: ArrayLike, kind: str = "curve") -> "Chart":
        """Draws a line, which NaN breaks. A long one is thinned by taking peaks, so that no tone is lost."""
        across, up = self._x(xs), self._y(ys)
        pieces, is_known = np.cumsum(np.isnan(up)), ~np.isnan(up)
        across, up, pieces = across[is_known], up[is_known], pieces[is_known]
        if len(up):
            is_new = np.diff(pieces, prepend=-1) > 0
            starts = np.flatnonzero(is_new | (np.diff(across * COLUMNS // WIDTH, prepend=-1) > 0))
            xs_of, ys_of, begins = across[starts].tolist(), np.minimum.reduceat(up, starts).tolist(), is_new[starts]
            points = [f"{x:.1f} {y:.1f}" for x, y in zip(xs_of, ys_of, strict=True)]
            self._path(kind, "".join("ML"[not begin] + point for begin, point in zip(begins, points, strict=True)))
            if kind == "curve" and len(alone := np.flatnonzero(begins & np.append(begins[1:], True))):
                self._path("dots", "".join(f"M{points[each]}h0.01" for each in alone))
        return self

    def ranges(self, xs: ArrayLike, lows: ArrayLike, highs: ArrayLike) -> "Chart":
        columns = zip(self._x(xs).tolist(), self._y(lows).tolist(), self._y(highs).tolist(), strict=True)
        self._path("curve", "".join(f"M{x:.1f} {low:.1f}V{high:.1f}" for x, low, high in columns if low == low))
        return self

    def ridge(self, xs: ArrayLike, base: float, heights_px: NDArray[np.float64]) -> None:
        """Draws one trace of a waterfall, which hides those behind it."""
        across, foot = self._x(xs).tolist(), self._y(base)
        steps = "".join(f"L{x:.0f} {y:.1f}" for x, y in zip(across, (foot - heights_px).tolist(), strict=True))
        self._path("ridge", f"M{across[0]:.0f} {foot:.1f}{steps}V{foot:.1f}")

    def image(self, shares: NDArray[np.floating[Any]], low: str, high: str) -> "Chart":
        """Fills the plot with colours for values from 0 to 1, and adds their scale. NaN stays blank."""
        size = {"width": WIDTH, "height": self._bottom - self._top, "preserveAspectRatio": "none"}
        _add(self._plot, "image", "", href=_png(shares), y=self._top, **size)
        scale = _add(self._figure, "p", "note scale")
        scale.text, bar = low, _add(scale, "svg", "", height=12, width=120)
        _add(
            bar,
            "image",
            "",
            href=_png(np.linspace(0, 1, SHADES)[None]),
            height=12,
            width=120,
            preserveAspectRatio="none",
        )
        bar.tail = high
        return self

    def limit(self, xs: ArrayLike, ys: ArrayLike, kind: str) -> None:
        """Draws a limit, which may change with time, and names it on itself."""
        if len(known := np.flatnonzero(np.isfinite(np.asarray(ys, float)))):
            self.curve(xs, ys, f"mark {kind}")
            # Two limits may lie close together, so their names stand side by side.
            x = min(self._x(xs)[known[0]], WIDTH / 2) + (WIDTH / 4 if kind == "danger" else 0)
            y = np.interp(x, self._x(xs)[known], self._y(ys)[known])
            self._text(kind, x, y + 4, "start", f"label {kind}", dx=3)

    def upright(self, value: float, label: str, row: int, kind: str) -> None:
        """Draws a line that rises to its own row above the plot, and ends at its label if there is room."""
        if self._across.low <= value <= self._across.high:
            x, y = self._x(value), TOP_PX + row * ROW_PX
            self._path(f"mark {kind}", f"M{x:.1f} {y - 7}V{self._bottom}")
            if x - len(label) * LETTER_PX / NARROWEST_PX * WIDTH >= self._labelled_to.get(row, -WIDTH):
                self._text(label, x, y + 4, "end", f"label {kind}", dx=-2)
                self._labelled_to[row] = x

    def ring(self, x: float, y: float) -> None:
        _add(self._svg, "circle", "evidence", cx=f"{self._x(x) / WIDTH:.2%}", cy=f"{self._y(y):.1f}", r=4)

    def shade(self, starts: ArrayLike, ends: ArrayLike, kind: str) -> None:
        """Tints spans, with a solid strip along their top so that a brief one shows too."""
        lefts, rights = np.minimum(self._x(starts).round(), WIDTH - THINNEST_SHADE), self._x(ends).round()
        spans = dict.fromkeys(zip(lefts.tolist(), np.maximum(rights - lefts, THINNEST_SHADE).tolist(), strict=True))
        for part, height in (("shade", self._bottom - self._top), ("strip", -6 if kind == "danger" else -3)):
            boxes = (f"M{left:g} {self._top}h{width:g}v{height}H{left:g}z" for left, width in spans)
            self._path(f"{part} {kind}", "".join(boxes))

    def _x(self, values: ArrayLike) -> Any:
        return self._across.share(values) * WIDTH

    def _y(self, values: ArrayLike) -> Any:
        return self._bottom - self._up.share(values) * (self._bottom - self._top)

    def _path(self, kind: str, steps: str) -> None:
        _add(self._plot, "path", kind, d=steps)

    def _text(self, text: str, x: float, y: float, anchor: str, kind: str = "", dx: int = 0) -> None:
        _add(self._svg, "text", kind, x=f"{x / WIDTH:.2%}", y=f"{y:.1f}", dx=dx, **{"text-anchor": anchor}).text = text


def _add(parent: Any, tag: str, kind: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(each) for name, each in ({"class": kind} | attributes).items()})


def _png(shares: NDArray[np.floating[Any]]) -> str:
    from PIL import Image  # the status page draws no image

    steps = np.linspace(0, len(PALETTE) - 1, SHADES)
    colours = np.transpose([np.interp(steps, range(len(PALETTE)), each) for each in PALETTE.T])
    image = Image.fromarray(np.nan_to_num(shares[::-1].clip(0, 1) * (SHADES - 1), nan=SHADES).astype(np.uint8))
    image.putpalette([*colours.astype(int).ravel().tolist(), 255, 255, 255])
    content = io.BytesIO()
    image.save(content, "PNG", transparency=SHADES)
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
