"""Reads MAT files from the Case Western Reserve University Bearing Data Center."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from numpy.typing import NDArray

from edgebear.errors import EdgebearError
from edgebear.readers import arrays
from edgebear.readers.file import InputFile
from edgebear.readers.table import Column, Table

VARIABLE = re.compile(r"X(\d+)_(DE|FE|BA)_time")
DRIVE_END = "DE"

# The files do not hold their rate. The healthy records, 97 to 100, are among those at 48 kHz.
RECORDS_AT_RATE = {
    12_000: "48-51 56-59 105-108 118-121 130-133 144-147 156-160 169-172 185-188 197-200 209-212 222-225 "
    "234-237 246-249 258-261 270-318 3001-3008",
    48_000: "97-100 109-112 122-125 135-138 148-151 161-164 173-177 189-192 201-204 213-217 226-229 238-241 "
    "250-253 262-265",
}
RATE_HZ = {
    record: rate_hz
    for rate_hz, spans in RECORDS_AT_RATE.items()
    for first, last in re.findall(r"(\d+)-(\d+)", spans)
    for record in range(int(first), int(last) + 1)
}


def recognise(file: InputFile, variables: Mapping[str, NDArray[Any]], given_hz: float | None) -> list[Table]:
    """Returns nothing if the variables are not named as CWRU names its own."""
    records: dict[int, dict[str, NDArray[Any]]] = defaultdict(dict)
    for name, values in variables.items():
        if match := VARIABLE.fullmatch(name):
            records[int(match[1])][match[2]] = values.ravel()
    if not records:
        return []

    # 99.mat also holds record 98, while 174.mat and 3001.mat hold one record under another number.
    named = int(stem) if (stem := PurePath(file.name).stem).isdecimal() else None
    if named not in records and len(records) > 1:
        choices = " or ".join(f"{number}.mat" for number in records)
        raise EdgebearError(f"{file} holds several records. Name it {choices} to say which is meant.")
    number = named if named in records else next(iter(records))
    channels = records[number]
    if len({len(values) for values in channels.values()}) > 1:
        raise EdgebearError(f"The channels of {file} differ in length. Download it again.")
    spares = channels.keys() - {DRIVE_END} if DRIVE_END in channels else set()
    columns = [Column(name, "spare" if name in spares else "signal", "g") for name in channels]
    return [arrays.table(file, columns, [*channels.values()].copy, RATE_HZ.get(number), given_hz)]
