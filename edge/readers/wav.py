"""Reads WAV and FLAC files, through libsndfile. Integers are counts."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, BinaryIO

import soundfile
from numpy.typing import NDArray

from edgebear.config.digiducer import parse_calibration
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.readers import formats, riff, statements
from edgebear.readers.file import DamagedFileError, InputFile
from edgebear.readers.naming import COUNTS
from edgebear.readers.table import PIECE_VALUES, Column, Table, refuse_too_many_channels
from edgebear.recording import Recording

BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
FLOAT_BITS = {"FLOAT": 32, "DOUBLE": 64}
CALIBRATION_BITS = 24
UNKNOWN_FRAMES = 1 << 62
COMMENT = re.compile(r"edgebear: (.+) in (\w+)")
NO_UNIT = "unknown"


def create(target: bytes | BinaryIO, like: Recording) -> soundfile.SoundFile:
    """WAV has no place for names and units, so edgebear's own files hold them in a comment."""
    file = soundfile.SoundFile(target, "w", round(like.rate_hz), len(like.channels), "FLOAT", format="WAV")
    names = ", ".join(name.replace(", ", " ") for name in like.channels)
    file.comment = f"edgebear: {names} in {'g' if like.in_g else NO_UNIT if like.is_unitless else COUNTS}"
    return file


def read(file: InputFile, options: SignalOptions) -> list[Table]:
    chunks = riff.walk(file) if file.head.startswith((b"RIF", b"RF64")) else None
    with soundfile.SoundFile(os.fsencode(file.path)) as sound:
        count, rate_hz, channels, subtype = sound.frames, sound.samplerate, sound.channels, sound.subtype
        refuse_too_many_channels(file, channels)
        if subtype not in (*BITS, *FLOAT_BITS):
            raise EdgebearError(f"{file} is in {sound.subtype_info}, which is lossy. Record as PCM or floats.")
        bits, frame_bytes = BITS.get(subtype), channels * (BITS | FLOAT_BITS)[subtype] // 8
        columns, notices = _columns(channels, sound.comment, is_integer=bool(bits)), []
        if sound.format == "FLAC":
            _require_whole_flac(file, sound, frame_bytes)
    is_stale = bool(chunks and chunks.true_bytes // frame_bytes != count)
    if chunks and is_stale:
        count = chunks.true_bytes // frame_bytes
        if chunks.stated_bytes < chunks.true_bytes:
            notices.append(
                f"The header of {file} states {chunks.stated_bytes / frame_bytes / rate_hz:.4g} s, but "
                f"{count / rate_hz:.4g} s of samples follow it. They are all read."
            )
    if chunks:
        columns, about_calibration = _calibrated(columns, chunks.calibration, bits, options)
        notices += about_calibration

    def pieces(chosen: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
        with ExitStack() as stack:
            if chunks and is_stale:
                bare = stack.enter_context(riff.BareSamples(file, chunks.start))
                sound = soundfile.SoundFile(bare, "r", rate_hz, channels, subtype, chunks.order.upper(), "RAW")
            else:
                sound = soundfile.SoundFile(os.fsencode(file.path))
            dtype = "int32" if bits else "float32"
            try:
                for frames in stack.enter_context(sound).blocks(PIECE_VALUES // channels, 0, count, dtype, True):
                    # It pads integers at the low end, but a sensitivity is in true counts.
                    yield [frames[:, index] >> (32 - bits) if bits else frames[:, index] for index in chosen]
            except soundfile.LibsndfileError as error:
                raise DamagedFileError(f"{file} is damaged ({error.error_string}). Copy it again.") from error

    return [Table(columns, count, pieces, rate_hz, notices=notices)]


def _columns(count: int, comment: str, is_integer: bool) -> list[Column]:
    names, unit = [str(number + 1) for number in range(count)], statements.read(comment.splitlines()).unit
    if (own := COMMENT.fullmatch(comment)) and len(own[1].split(", ")) == count:
        names, unit = own[1].split(", "), None if own[2] == NO_UNIT else own[2]
    return [Column(name, "signal", COUNTS if is_integer else unit) for name in names]


def _require_whole_flac(file: InputFile, sound: soundfile.SoundFile, frame_bytes: int) -> None:
    if sound.frames >= UNKNOWN_FRAMES:
        raise EdgebearError(f"{file} does not state its length. Encode it again, to a file and not to a pipe.")
    formats.require_within_limit(file, formats.FLAC, sound.frames * frame_bytes, is_unpacked=True)
    if sound.frames and not (sound.seek(-1, os.SEEK_END) >= 0 and len(sound.read(1))):
        raise ValueError("its last sample is missing")


def _calibrated(
    columns: list[Column], text: str, bits: int | None, options: SignalOptions
) -> tuple[list[Column], tuple[str, ...]]:
    """Adds a Digiducer's calibration, in the file's own counts. Floats have a full scale of 1."""
    if not (calibration := parse_calibration(text)):
        return columns, ()
    share = 2.0 ** ((bits or 1) - CALIBRATION_BITS)
    per_g = tuple(share * each for each in calibration.counts_per_g)
    if len(columns) > len(per_g or calibration.counts_per_volt):
        return columns, ()
    per_volt = tuple(share * each for each in calibration.counts_per_volt)
    calibration = replace(calibration, counts_per_g=per_g, counts_per_volt=per_volt)
    calibration.check(options)
    columns = [replace(each, unit=COUNTS, counts_per_g=per_g[n] if per_g else None) for n, each in enumerate(columns)]
    return columns, calibration.notices(options, tuple(range(len(columns))))
