"""Measures what a browser shows."""

import re

PHONE = {"width": 360, "height": 740}
LEGIBILITY = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((each) => each / 255)
    .map((each) => each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4)
    .reduce((sum, each, index) => sum + each * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (node) => getComputedStyle(node).backgroundColor.endsWith(", 0)")
    ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
  const hasText = (node) => [...node.childNodes].some((each) => each.nodeType === 3 && each.data.trim());
  const sizes = [], contrasts = [], overlaps = [];
  for (const node of document.body.querySelectorAll("*")) {
    if (!hasText(node) || !node.checkVisibility()) continue;
    const style = getComputedStyle(node), isDrawn = node instanceof SVGElement;
    const ratio = light(isDrawn ? style.fill : style.color) / light(behind(node));
    sizes.push(parseFloat(style.fontSize) * (isDrawn ? node.getScreenCTM().a : 1));
    contrasts.push(Math.max(ratio, 1 / ratio));
  }
  for (const chart of document.querySelectorAll(".chart")) {
    const boxes = [...chart.querySelectorAll("text")].map((each) => [each.textContent, each.getBoundingClientRect()]);
    boxes.forEach(([text, a], index) => boxes.slice(index + 1).forEach(([other, b]) => {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      if (across > 1 && Math.abs(a.top - b.top) < 10) overlaps.push([text, other]);
    }));
  }
  return [Math.min(...sizes), Math.min(...contrasts), overlaps];
}"""


def legibility(page):
    """Returns the smallest text in pixels, the lowest contrast by WCAG, and the labels of charts that overlap."""
    return page.evaluate(LEGIBILITY)


def drawn(figure):
    """Returns a chart's paths by class, as unbroken pieces of points: a share of the width, and pixels down."""
    paths = {}
    for kind, steps in figure.locator("path").evaluate_all(
        "all => all.map(e => [e.classList.value, e.getAttribute('d')])"
    ):
        for piece in steps.split("M")[1:]:
            points = re.findall(r"(-?[\d.]+) (-?[\d.]+)", piece)
            paths.setdefault(kind, []).append([(float(x) / 1000, float(y)) for x, y in points])
    return paths
