"""Units of acceleration, as files and people spell them."""

import re

G_PER_UNIT = {"g": 1.0, "m/s2": 1 / 9.80665}
_G_PER_SPELLING = {
    **G_PER_UNIT,
    **dict.fromkeys(("g's", "gs", "gn", "g0"), 1.0),
    "mg": 1e-3,
    "ug": 1e-6,
    **{f"{name}/s2": metres / 9.80665 for name, metres in {"mm": 1e-3, "cm": 1e-2, "in": 0.0254, "ft": 0.3048}.items()},
    "gal": 1e-2 / 9.80665,
}
# U+FFFD is what is left of the raised 2 in a file that is not in UTF-8.
_PER_SECOND_SQUARED = re.compile(r"(?:/|p(?:er)?)?s(?:ec)?(?:(?:\^|\*\*)?[-⁻\u2212]?[2²\ufffd]|/s(?:ec)?|s)$")
_OF_A_SENSOR = re.compile(r"[mu]?v|volts?|counts?|lsb|raw|adc|bits?|eu")
_OF_ANOTHER_QUANTITY = re.compile(
    r"(?:[mcu]?m|in|ft|mils?|inch|rad|deg|°|km|1)(?:/(?:s|sec|s2|min|h))?|ips|dps|rpm|k?hz|(?:°|deg|\ufffd)?[cf]|k"
    r"|m?a|k?w|k?n|n.?m|lbf|m?bar|[hkm]?pa|psi|%|[mu]t|db|kg"
)


def g_per(unit: str) -> float | None:
    """None if it is no unit of acceleration."""
    return _G_PER_SPELLING.get(_spelling(unit))


def is_another_quantity(unit: str) -> bool:
    return bool(_OF_ANOTHER_QUANTITY.fullmatch(_spelling(unit)))


def is_unit(text: str) -> bool:
    return g_per(text) is not None or is_another_quantity(text) or bool(_OF_A_SENSOR.fullmatch(_spelling(text)))


def _spelling(unit: str) -> str:
    plain = re.sub(r"[\s·()\[\]]", "", unit.lower()).replace("µ", "u").replace("μ", "u").replace("_", "/")
    return _PER_SECOND_SQUARED.sub("/s2", re.sub(r"met(?:er|re)s?", "m", plain))
