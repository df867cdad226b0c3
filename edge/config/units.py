"""Reads units, as files and people spell them."""

import re
import unicodedata
from functools import lru_cache

STANDARD_GRAVITY_M_S2 = 9.80665
_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254, "ft": 0.3048}
G_PER_UNIT = {
    "g": 1.0,
    "mg": 1e-3,
    "ug": 1e-6,
    **{f"{name}/s2": metres / STANDARD_GRAVITY_M_S2 for name, metres in _METRES.items()},
    "gal": 1e-2 / STANDARD_GRAVITY_M_S2,
}
# Each is applied in turn, to a unit in lower case.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\s·⋅∙*^{}()\[\]-]|(?<=[a-z])\.(?=s)", ""),
        (r"_", "/"),
        (r"met(?:er|re)s?", "m"),
        (r"inch(?:es)?", "in"),
        (r"f(?:ee|oo)t", "ft"),
        (r"^milli/?", "m"),
        (r"^centi", "c"),
        (r"^(?:micro/?|μ)", "u"),
        (r"volts?$", "v"),
        (r"^([mu]?)g(?:'?s|n|0|/?force|ees?|ravity|/?pk|/?peak)$", r"\1g"),
        # U+FFFD is what is left of a raised 2 that a program could not decode.
        (r"(?:/?per/?|/|p)?s(?:ec(?:ond)?s?)?(?:\u2212?[2\ufffd]|/?squared|/s(?:ec)?|s)$", "/s2"),
    )
]
_OF_A_SENSOR = re.compile(r"[mu]?v|counts?|cnts?|lsb|raw(?:units)?|adc|bits?|digits?|eu")
_OF_A_SPECTRUM = re.compile(r".*/(?:sqrt|√|rt)?hz.*")
_OF_ANOTHER_QUANTITY = re.compile(
    r"(?:[mcu]?m|in|ft|mils?|rad|deg(?:rees?)?|°|km|1|r|rev)(?:/(?:s|sec|s2|min|h))?|ips|m?dps|rpm|k?hz|k"
    r"|(?:°|deg|\ufffd)?[cf]|m?a|k?w|k?n|newtons?|amp(?:ere)?s|n.?m|lbf|m?bar|[hkm]?pa|psi|%|[mu]t|m?gauss|db[av]?|kg"
)


def g_per(unit: str) -> float | None:
    """Returns None if it is not a unit of acceleration."""
    return G_PER_UNIT.get(spelling(unit))


def is_of_a_sensor(unit: str) -> bool:
    """Volts and counts need a sensitivity to become an acceleration."""
    return bool(_OF_A_SENSOR.fullmatch(spelling(unit)))


def is_of_a_spectrum(unit: str) -> bool:
    return bool(_OF_A_SPECTRUM.fullmatch(spelling(unit)))


def is_another_quantity(unit: str) -> bool:
    return bool(_OF_ANOTHER_QUANTITY.fullmatch(spelling(unit))) or is_of_a_spectrum(unit)


def is_unit(text: str) -> bool:
    return g_per(text) is not None or is_another_quantity(text) or is_of_a_sensor(text)


@lru_cache(1024)
def spelling(unit: str) -> str:
    """Returns one spelling for all that mean the same, such as `m/s2` for `m.s-2`."""
    text = unicodedata.normalize("NFKC", unit).lower()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text
