"""Walks a WAV file's chunks, for what libsndfile does not tell: the true length of its samples, and a calibration."""

import io
import os
import re
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

from edgebear.errors import EdgebearError
from edgebear.readers.file import InputFile

UNKNOWN_LENGTH = 0x7FFF_0000  # and up: what a recorder that writes to a pipe puts in the header
MOST_CHUNKS, TAG_BYTES, PEEKED_BYTES = 1000, 128, 4096
_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


@dataclass(frozen=True)
class Chunks:
    start: int
    """The samples begin at this byte."""
    stated_bytes: int
    true_bytes: int
    calibration: str
    order: Literal["little", "big"]


def walk(file: InputFile) -> Chunks:
    order: Literal["little", "big"] = "big" if file.head.startswith(b"RIFX") else "little"
    at, long_bytes, calibration, data = 12, None, b"", None
    with file.path.open("rb") as stream:
        for _ in range(MOST_CHUNKS):
            header = os.pread(stream.fileno(), PEEKED_BYTES, at)
            name, size, at = header[:4], int.from_bytes(header[4:8], order), at + 8
            if at > file.size_bytes:
                break
            if name == b"RIFF":
                raise EdgebearError(f"{file} is several WAV files joined end to end. Give them apart, in a folder.")
            if name == b"ds64":
                long_bytes = int.from_bytes(header[16:24], order)
            elif name == b"CAL1":
                calibration = header[8 : 8 + size]
            elif name == b"data" and not data:
                stated = size if long_bytes is None else long_bytes
                size = _true_bytes(stream, stated, at, file.size_bytes - at, order, is_long=long_bytes is not None)
                data = at, stated, size
            at += size + size % 2
    if not data:
        raise ValueError("it has no data chunk")
    return Chunks(*data, calibration.decode("latin-1"), order)


def _true_bytes(
    stream: BinaryIO, stated: int, start: int, room: int, order: Literal["little", "big"], is_long: bool
) -> int:
    """A recorder that is interrupted leaves the length that it wrote last, with more samples after it."""
    if stated > room:
        if stated < UNKNOWN_LENGTH or (is_long and stated < 1 << 62):
            raise ValueError(f"it has {room:,} of its {stated:,} bytes of samples")
        return room
    following = os.pread(stream.fileno(), PEEKED_BYTES, start + stated)
    for header in (following, following[stated % 2 :]):  # not every writer pads an odd length
        if _NAME.match(header) and int.from_bytes(header[4:8], order) <= room - stated:
            return stated
    is_tag = following.startswith((b"ID3", b"LIST")) or room - stated <= TAG_BYTES
    ending = os.pread(stream.fileno(), PEEKED_BYTES, start + max(room - PEEKED_BYTES, stated))
    is_padding = not (following + ending).strip(b"\0")
    return stated if is_tag or (is_padding and stated) else room


class BareSamples(io.FileIO):
    """This is a file as it would be without the bytes before its samples."""

    def __init__(self, file: InputFile, start: int) -> None:
        super().__init__(file.path)
        self._start = start
        self.seek(0)

    def seek(self, offset: Any, whence: int = os.SEEK_SET, /) -> int:
        return super().seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start
