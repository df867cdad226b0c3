"""Defines a file that is being read: where its bytes lie, what the user calls it, and how it begins."""

import os
import tempfile
import weakref
from functools import cached_property
from pathlib import Path
from typing import TextIO

from edgebear.errors import EdgebearError

HEAD_BYTES, JUDGED_BYTES = 1 << 18, 1 << 16
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]
_PRINTABLE = bytes(range(0x20, 0x7F)) + b"\t\n\r"
_CONTROLS = bytes(set(range(0x20)) - set(_PRINTABLE))
MOST_CONTROLS_SHARE, LEAST_ASCII_SHARE = 0.02, 0.5


class DamagedFileError(EdgebearError):
    """The file is empty, cut off or not a recording, so no option would help."""


class InputFile:
    """Messages show it by its name, which for unpacked content is that of its archive."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or str(path)

    @classmethod
    def temporary(cls, name: str) -> "InputFile":
        """Returns an empty file, which is removed when nothing reads it any more."""
        descriptor, path = tempfile.mkstemp(prefix="edgebear-")
        os.close(descriptor)
        file = cls(Path(path), name)
        weakref.finalize(file, file.path.unlink, missing_ok=True)
        return file

    def __str__(self) -> str:
        return self.name

    @cached_property
    def size_bytes(self) -> int:
        return len(self.head) if self.is_in_head else self.path.stat().st_size

    @property
    def is_in_head(self) -> bool:
        return len(self.head) < HEAD_BYTES

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb", buffering=0) as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, HEAD_BYTES))

    @cached_property
    def encoding(self) -> str | None:
        """It is None for a binary file."""
        if self.head.isascii() and b"\0" not in self.head:  # the usual case, which needs no import
            return "utf_8"
        from charset_normalizer import from_bytes

        judged = self.head[:JUDGED_BYTES]
        whole_letters = judged.rstrip(bytes(range(0x80, 0x100))) if len(judged) == JUDGED_BYTES else judged
        match = from_bytes(whole_letters, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False).best()
        encoding = match.encoding.replace("utf_8", "utf_8_sig") if match else "utf_8_sig"
        letters = judged.decode(encoding, "replace").rstrip("\0").encode("latin-1", "replace").replace(b"?", b"\xff")
        controls, plain = (len(letters) - len(letters.translate(None, each)) for each in (_CONTROLS, _PRINTABLE))
        is_text = controls <= MOST_CONTROLS_SHARE * len(letters) and plain > LEAST_ASCII_SHARE * len(letters)
        return encoding if is_text else None

    def first_characters(self, count: int) -> str:
        """Returns the start of the text, with one kind of line ending."""
        if self.encoding == "utf_8" and b"\r" not in self.head:
            return self.head[:count].decode(errors="replace")
        with self.open_text() as stream:
            return stream.read(count)

    def open_text(self) -> TextIO:
        """A title in yet another encoding does no harm, as digits are the same in them all."""
        return self.path.open(encoding=self.encoding or "utf_8", errors="replace")
