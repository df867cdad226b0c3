"""Finds what a file says in words about its samples, such as `Sample rate: 25.6 kHz` or `Vertical Units,V`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from edgebear.config import units
from edgebear.readers import naming
from edgebear.readers.clock import roundest
from edgebear.readers.table import Column
from edgebear.recording import rates_agree

LONGEST_STATEMENT = 400
LONGEST_BARE_PERIOD_S = 0.1  # a larger number with no unit is not in seconds
_GAP = r"[ _-]?"
_RATE_KEY = (
    rf"fs|sr|odr|sampl(?:e|ing){_GAP}(?:clock{_GAP})?(?:rate|freq\w*?)|(?:data|scan|acquisition){_GAP}rate|sampled at"
    rf"|samples{_GAP}(?:per|/){_GAP}s(?:ec|econd)?|abtast(?:rate|frequenz)|^\W*rate"
)
_PERIOD_KEY = (
    rf"dt|delta{_GAP}[tx]|sampl(?:e|ing){_GAP}(?:interval|period)|(?:time|x){_GAP}(?:step|inc(?:rement)?|interval)"
    r"|hresolution|^\W*increment"
)
_MEASURE = r"[km]?hz|[km]?sa?/s(?:ec)?|k?sps|[mnuμ]?s(?:ec(?:ond)?s?)?|m(?:illi|icro)seconds?|min"
_BETWEEN = r"""[\s"':=,;|]"""
_NUMERIC = re.compile(
    rf"(?<![a-z])(?:(?P<rate>{_RATE_KEY})|{_PERIOD_KEY})(?:[ _]*(?:in )?[(\[]?(?P<before>{_MEASURE})[)\]]?)?"
    rf"{_BETWEEN}+(?:ch\d+: ?)?\+?"
    rf"(?P<number>(?:\d{{1,3}}(?:[ ']\d{{3}}\b)+|\d+)(?:\.\d*|,\d+(?![.,]?\d))?(?:e[-+]?\d+)?)"
    r"(?!\.?\d| ?(?:m?g|m?v|dps|%|bits?)(?![a-z]))"  # FS is also a sensor's full scale
    rf"(?P<groups>,\d{{3}}\b)?(?:{_BETWEEN}*[(\[]?(?P<after>{_MEASURE})(?![a-z]))?"
)
_OF_SAMPLES = r"acc\w*|vib\w*|amplitudes?|values?|data|samples|signal"
_UNIT_KEY = re.compile(
    rf"(?:^\W*|[,;\t|#{{(.]\W*)(?:(?:y|y.axis|v|vertical|eng\w*|physical|output|measurement|ch\w* ?\d*|{_OF_SAMPLES})"
    rf"{_GAP})?(?:units?|einheit)(?:{_GAP}(?:label|string|name))?{_BETWEEN}+(?P<values>.*)",
    re.IGNORECASE,
)
_UNIT_IN_PROSE = re.compile(
    rf"\b(?:{_OF_SAMPLES})\b[^,;\t\d]{{0,20}}?(?: in |[(\[])([^\s,;\"\])]+)"
    r"|(?<![\d/(])(?<!\d )\b([cm]?m/s[^\s,;\"\])]*)",
    re.IGNORECASE,
)
_NO_ACCELERATION = re.compile(r"m?v|counts|lsb|(?:mm|in)/s")
_SPECTRUM = re.compile(r"^\W*(?:x|horizontal|h)[ _]?(?:units?|dimension|name)\w*\W+(?:k?hz|frequency)\b", re.IGNORECASE)
_SOURCE = re.compile(r"\W*(?:source|(?:channel|trace) ?name)\s*[:=,;\t]\W*([^,;\t\"]+)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Statements:
    rate_hz: float | None = None
    units: tuple[str, ...] = ()
    """There is one for all the channels, or one for each."""
    source: str | None = None
    """This names the only channel."""
    is_spectrum: bool = False

    @property
    def unit(self) -> str | None:
        return self.units[0] if len(set(self.units)) == 1 else None

    def applied_to(self, columns: Sequence[Column]) -> list[Column]:
        """A column keeps a unit that its own heading states."""
        if self.is_spectrum:
            return [replace(each, role="spectrum") for each in columns]
        result, wanted = list(columns), [n for n, each in enumerate(columns) if each.role in ("signal", "unknown")]
        if self.source and len(wanted) == 1 and columns[wanted[0]].name.isdigit():
            result[wanted[0]] = replace(columns[wanted[0]], name=self.source)
        if not self.units:
            return result
        measured = [n for n, each in enumerate(columns) if each.role != "time"]
        listed = next((each for each in (range(len(columns)), measured, wanted) if len(each) == len(self.units)), None)
        if listed and not self.unit:
            stated = dict(zip(listed, self.units, strict=True))
        else:  # units that cannot be matched to the columns are shown as one that is not understood
            stated = dict.fromkeys(wanted, self.unit or ", ".join(self.units))
        for index, unit in stated.items():
            if (each := result[index]).unit in (None, naming.COUNTS) and each.role != "time":
                role = each.role if len(self.units) == 1 and units.g_per(unit) else None
                result[index] = replace(each, unit=unit, role=role or naming.column(each.name, unit).role)
        return result


def read(lines: Iterable[str]) -> Statements:
    """Rates or units that contradict one another state nothing."""
    rates_hz: dict[tuple[bool, bool], list[float]] = defaultdict(list)
    keyed, in_prose, source, is_spectrum = [], [], None, False
    for line in (naming.plain(each[:LONGEST_STATEMENT].replace("\t", ";")) for each in lines):
        for match in _NUMERIC.finditer(line.lower()):
            if stated_hz := _rate_hz(match):  # `fs` comes before `tacho fs`, and before a period
                rates_hz[bool(line[: match.start()].rstrip()[-1:].isalpha()), not match["rate"]].append(stated_hz)
        if named := _SOURCE.fullmatch(line):
            source = named[1].strip()
        is_spectrum |= bool(_SPECTRUM.match(line))
        if (key := _UNIT_KEY.search(line)) and (values := _listed_units(key["values"])):
            keyed.append(values)
        elif not re.search(r"range|sensitivity|scale|gravity", line, re.IGNORECASE):
            for match in _UNIT_IN_PROSE.finditer(line):
                unit = (match[1] or match[2]).rstrip(".:")
                in_prose += [(unit,)] * bool(
                    units.g_per(unit) or _NO_ACCELERATION.fullmatch(units.spelling(match[1] or ""))
                )
    best_hz = rates_hz[min(rates_hz)] if rates_hz else []
    rate_hz = best_hz[0] if best_hz and all(rates_agree(each, best_hz[0]) for each in best_hz) else None
    found = [each for each in keyed if any(map(units.is_unit, each))] or in_prose or keyed
    return Statements(rate_hz, tuple(unit for each in found for unit in each), source, is_spectrum)


def is_statement(line: str) -> bool:
    line = naming.plain(line[:LONGEST_STATEMENT].replace("\t", ";"))
    return bool(_NUMERIC.search(line.lower()) or _UNIT_KEY.match(line))


def is_key(name: str) -> bool:
    """Says whether a heading is that of a setting, whose value stands below it."""
    return is_statement(f"{name}: 1")


def _listed_units(text: str) -> tuple[str, ...]:
    """Returns the first value, whatever it is, and the known units that follow it."""
    cells = [cell.strip(" \"'[]{}.") for cell in re.split(r"[,;|]|\bCH\d+:", text)]
    first, *others = [cell for cell in cells if cell not in ("", "-")] or [""]
    if not naming.is_unit(first) and naming.is_unit(word := first.partition(" ")[0]):
        first = word  # as in `g (1 g = 9.81 m/s2)`
    if not first or first[0].isdigit() or first.lower() in ("none", "n/a", "unknown", "null"):
        return ()
    listed = (first, *filter(naming.is_unit, others))
    return tuple(each for each in listed if each.lower() not in naming.SECONDS_PER_UNIT)


def _rate_hz(statement: re.Match[str]) -> float | None:
    text, measure = re.sub("[ ']", "", statement["number"]), statement["after"] or statement["before"] or ""
    whole, _, fraction = text.partition(",")
    if whole == fraction or statement["groups"] == f",{text}":  # it is stated once for each channel
        text = whole
    elif statement["groups"] or (re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and measure in ("", "hz")):
        return None  # these may be thousands or decimals
    if not (value := float(text.replace(",", "."))):
        return None
    if unit_s := naming.SECONDS_PER_UNIT.get(measure):
        return roundest(1 / (value * unit_s))
    if statement["rate"]:
        return value * {"k": 1e3, "m": 1e6}.get(measure[:1], 1)
    return roundest(1 / value) if not measure and value <= LONGEST_BARE_PERIOD_S else None
