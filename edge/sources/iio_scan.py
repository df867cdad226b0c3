"""Defines the layout of a Linux IIO scan, and its decoding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgebear.errors import EdgebearError

TYPE = re.compile(r"(be|le):([suSU])(\d+)/(8|16|32|64)(?:X(\d+))?(?:>>(\d+))?")


@dataclass(frozen=True)
class Element:
    name: str
    byte_order: str
    is_signed: bool
    bits: int
    storage_bytes: int
    repeat: int
    shift: int

    @classmethod
    def parse(cls, name: str, text: str) -> "Element":
        if not (match := TYPE.fullmatch(text)) or not 0 < int(match[3]) <= int(match[4]) - int(match[6] or 0):
            raise EdgebearError(f"The IIO channel {name} has the type {text!r}, which is not known. Report it.")
        order, sign, bits, storage_bits, repeat, shift = match.groups()
        byte_order = {"be": ">", "le": "<"}[order]
        return cls(name, byte_order, sign in "sS", int(bits), int(storage_bits) // 8, int(repeat or 1), int(shift or 0))

    @property
    def size_bytes(self) -> int:
        return self.storage_bytes * self.repeat


class Scan:
    """Each element is aligned to its own size, and the whole is padded to a multiple of the largest."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self._elements, offsets, end = {element.name: element for element in elements}, [], 0
        for element in elements:
            offsets.append(end + -end % element.size_bytes)
            end = offsets[-1] + element.size_bytes
        self.size_bytes = end + -end % max(element.size_bytes for element in elements)
        formats = [f"{element.byte_order}u{element.storage_bytes}" for element in elements]
        self._dtype = np.dtype(
            {"names": list(self._elements), "formats": formats, "offsets": offsets, "itemsize": self.size_bytes}
        )

    def decode(self, content: bytes, name: str) -> NDArray[np.int64]:
        """Returns this element's raw value in each of some whole scans. The bits around it hold junk."""
        element = self._elements[name]
        at_top = np.frombuffer(content, self._dtype)[name].astype(np.uint64) << np.uint64(
            64 - element.bits - element.shift
        )
        if element.is_signed:
            return at_top.view(np.int64) >> (64 - element.bits)
        return (at_top >> np.uint64(64 - element.bits)).astype(np.int64)
