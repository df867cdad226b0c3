"""Lines a row of headings up with the columns below it."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from edgebear.readers import naming
from edgebear.readers.text.cells import EMPTY, NUMBER, STAMP, TEXT, cells, is_blank, is_number
from edgebear.recording import MOST_CHANNELS

JUDGED_ROWS = 24
# A row's first cell may say what the row holds, and belong to no column.
ROW_LABEL = re.compile(
    r"\W*(?:(?:column|channel|field|trace|data|signal)[ _]?)?"
    r"(?:head(?:er|ing)|column|field|name|label|legend|format|channel|unit)s?\W*|.*:",
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(r"\d+([-/:.])\d+\1\d+.*")


class Aligner:
    def __init__(self, rows: Sequence[str], delimiter: str, kinds: str) -> None:
        self._rows, self._delimiter, self._kinds = rows, delimiter, kinds

    def shift(self, row: Sequence[str]) -> int | None:
        """Returns by how many cells the headings stand to the right of their columns, or None if it holds none."""
        kinds, excess = self._kinds, len(row) - len(self._kinds)
        if any(map(_is_value, row[: len(kinds)])):
            return None
        if excess > 0 and ROW_LABEL.fullmatch(row[0]) and kinds[0] != TEXT and (excess == 1 or self._delimiter != " "):
            return 1
        if excess > 0 and self._delimiter == " ":  # spaces also part the words of a heading
            return None
        roles = [naming.column(cell).role for cell in row]
        times = [place for place, role in enumerate(roles) if role == "time"]
        if len(kinds.rstrip(TEXT)) > len(row):
            return excess if self._lacks_first_headings(roles) else None
        if times and (excess or times[0]):
            if any(self._rises(place) for place in times):
                return 0
            steps = [*range(1, max(excess, 1) + 1), -1]
            return next((step for step in steps if self._rises(times[0] - step)), int(excess == 1 and not times[0]))
        is_labelled = excess == 1 and roles[0] != "signal" and roles[-1] == "signal" and kinds[0] == NUMBER
        return int(is_labelled and not self._rises(0))

    def _lacks_first_headings(self, roles: Sequence[str]) -> bool:
        """The first columns, such as a row's number or its date, may have no heading."""
        lacking = len(self._kinds) - len(roles)
        return (
            "signal" in roles
            and (len(roles) > 1 or lacking == 1)
            and all(self._rises(index) or self._kinds[index] in (TEXT, EMPTY) for index in range(lacking))
            and all(self._rises(index) for index, role in enumerate(roles, lacking) if role == "time")
        )

    def _rises(self, index: int) -> bool:
        """Says whether a column rises steadily, as a time or a row's number does."""
        if not 0 <= index < len(self._kinds) or self._kinds[index] != NUMBER:
            return index >= 0 and self._kinds[index : index + 1] == STAMP
        texts = (row[index].replace(",", ".").replace("\u2212", "-") for row in self._judged if is_number(row[index]))
        steps = [later - earlier for earlier, later in pairwise(map(float, texts))]
        return len(steps) > 2 and min(steps) >= 0 and max(steps) > 0

    @cached_property
    def _judged(self) -> list[list[str]]:
        lines = (line for line in self._rows[:: max(len(self._rows) // JUDGED_ROWS, 1)] if not is_blank(line))
        return [row for line in lines if len(row := cells(line, self._delimiter)) >= len(self._kinds)]


def shifted(row: list[str], shift: int) -> list[str]:
    return row[shift:] if shift >= 0 else [""] * -shift + row


def _is_value(cell: str) -> bool:
    """A small whole number may be a channel's name."""
    return bool(is_number(cell) or _DATE_OR_TIME.fullmatch(cell)) and not (
        cell.isdigit() and int(cell) <= MOST_CHANNELS
    )
