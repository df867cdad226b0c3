"""Keeps the waveform around each alarm, as a WAV file that `edgebear run` can replay."""

import io
import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

from edgebear.recording import Excerpt, Recording
from edgebear.storage.database import Key
from edgebear.system.files import write_atomically
from edgebear.verdict import Verdict

log = logging.getLogger(__name__)

FOLDER = "waveforms"
NAME_PATTERN = re.compile(r"\d{8}_[\w-]+\.wav", re.ASCII)
READINGS_AFTER_ALARM = 4


@dataclass(frozen=True)
class _Unfinished:
    name: str
    excerpt: Excerpt
    readings_left: int


class AlarmWaveforms:
    """The files are numbered, so that the oldest is known whatever the clock did."""

    def __init__(self, state_folder: Path, limit_bytes: float) -> None:
        self._folder, self._limit_bytes = state_folder / FOLDER, limit_bytes
        self._unfinished: dict[Key, _Unfinished] = {}
        for draft in self._folder.glob(".*.wav.*"):  # of a process that was killed
            draft.unlink()
        self._count = max((int(path.name[:8]) for path in self._paths()), default=0)

    def follow(self, key: Key, recent: Excerpt | None, new_alarm: Verdict | None) -> str | None:
        """Writes a new alarm's file and returns its name. It is written again with the seconds that follow."""
        unfinished = self._unfinished.pop(key, None)
        if recent and new_alarm:
            name = self._name(new_alarm)
            self._unfinished[key] = _Unfinished(name, recent, READINGS_AFTER_ALARM)
            return name if self._write(name, key, recent) else None
        if recent and unfinished and len(recent.pieces) > 1:
            longer = replace(unfinished.excerpt, pieces=(*unfinished.excerpt.pieces, recent.pieces[-1]))
            if unfinished.readings_left > 1:
                self._unfinished[key] = _Unfinished(unfinished.name, longer, unfinished.readings_left - 1)
            else:
                self._write(unfinished.name, key, longer)
        return None

    def _name(self, verdict: Verdict) -> str:
        self._count += 1
        sensor, channel = (
            re.sub(r"[^\w-]", "-", name, flags=re.ASCII)[:40] for name in (verdict.sensor, verdict.channel)
        )
        return f"{self._count:08}_{sensor}_{channel}_{verdict.status}.wav"

    def _write(self, name: str, key: Key, excerpt: Excerpt) -> bool:
        from edgebear.readers import wav  # not needed until the first alarm

        content, samples = io.BytesIO(), excerpt.samples
        with wav.create(content, Recording(samples[None], excerpt.rate_hz, key[1:], excerpt.in_g)) as file:
            file.write(samples[-int(self._limit_bytes / 2 / samples.itemsize) :])
        try:
            paths = self._paths()
            used_bytes = len(content.getbuffer()) + sum(path.stat().st_size for path in paths)
            while paths and used_bytes > self._limit_bytes:
                used_bytes -= paths[0].stat().st_size
                paths.pop(0).unlink()
            write_atomically(self._folder / name, content.getvalue())
        except OSError as error:
            log.error("The waveform of an alarm cannot be stored: %s. Check the disk.", error.strerror)
            return False
        return True

    def _paths(self) -> list[Path]:
        return sorted(path for path in self._folder.glob("*") if NAME_PATTERN.fullmatch(path.name))


def find_waveform(state_folder: Path | None, name: str) -> Path | None:
    path = state_folder and state_folder / FOLDER / name
    return path if path and NAME_PATTERN.fullmatch(name) and path.is_file() else None
