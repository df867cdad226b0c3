"""Keeps the waveform around each alarm, as a WAV file that `edgebear run` can replay."""

import io
import re
from pathlib import Path

from edgebear.recording import Recording
from edgebear.system.files import write_atomically
from edgebear.verdict import Verdict

FOLDER = "waveforms"
NAME_PATTERN = re.compile(r"\d{8}_[\w-]+\.wav", re.ASCII)


class Waveforms:
    """Files are numbered, so that the oldest is known whatever the clock did."""

    def __init__(self, state_folder: Path, limit_bytes: float) -> None:
        self._folder, self._limit_bytes = state_folder / FOLDER, limit_bytes
        for draft in self._folder.glob(".*.wav.*"):  # of a process that was killed
            draft.unlink()
        self._count = max((int(path.name[:8]) for path in self._paths()), default=0)

    def name(self, verdict: Verdict) -> str:
        self._count += 1
        sensor, channel = (
            re.sub(r"[^\w-]", "-", name, flags=re.ASCII)[:40] for name in (verdict.sensor, verdict.channel)
        )
        return f"{self._count:08}_{sensor}_{channel}_{verdict.status}.wav"

    def write(self, name: str, recording: Recording) -> None:
        from edgebear.readers import wav  # not needed until the first alarm

        content = io.BytesIO()
        with wav.create(content, recording) as file:
            file.write(recording.samples[0, -int(self._limit_bytes / 2 / recording.samples.itemsize) :])
        paths = self._paths()
        used_bytes = len(content.getbuffer()) + sum(path.stat().st_size for path in paths)
        while paths and used_bytes > self._limit_bytes:
            used_bytes -= paths[0].stat().st_size
            paths.pop(0).unlink()
        write_atomically(self._folder / name, content.getvalue())

    def _paths(self) -> list[Path]:
        return sorted(path for path in self._folder.glob("*") if NAME_PATTERN.fullmatch(path.name))
