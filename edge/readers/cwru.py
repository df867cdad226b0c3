"""MAT files from the Case Western Reserve University Bearing Data Center."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import scipy.io
from numpy.typing import NDArray

from edgebear.errors import EdgebearError, first_line
from edgebear.recording import Recording, SignalOptions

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


def read(path: Path, options: SignalOptions) -> Recording:
    try:
        variables = scipy.io.loadmat(path)
    except Exception as error:  # SciPy raises half a dozen types, by where the damage lies
        raise EdgebearError(
            f"{path} is cut off or not a MATLAB 5 file ({first_line(error)}). Download it again."
        ) from error

    records: dict[int, dict[str, NDArray[Any]]] = defaultdict(dict)
    for name, values in variables.items():
        if (match := VARIABLE.fullmatch(name)) and values.dtype.kind in "fiu":
            records[int(match[1])][match[2]] = values.ravel()
    if not records:
        raise EdgebearError(f"{path} has no variable like X097_DE_time. Of MAT files, only CWRU's are read.")

    # 99.mat also holds record 98, while 174.mat and 3001.mat hold one record under another number.
    named = int(path.stem) if path.stem.isdecimal() else None
    if named not in records and len(records) > 1:
        choices = " or ".join(f"{number}.mat" for number in records)
        raise EdgebearError(f"{path} holds several records. Name it {choices} to say which is meant.")
    number = named if named in records else next(iter(records))
    channels = records[number]
    default = DRIVE_END if DRIVE_END in channels else None
    return options.recording(str(path), channels, RATE_HZ.get(number), default)
