"""Reads USB and IEPE audio inputs, through ALSA."""

import re
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgebear.config.digiducer import parse_calibration
from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.recording import Block
from edgebear.sources.base import LiveSource
from edgebear.system import devices, extras
from edgebear.system.sound_cards import CardInput

USEFUL_RATE_HZ = 48_000
# In the order of preference: the bytes that a sample takes, and the first of them that counts.
FORMATS = {"S32_LE": (4, 1), "S24_3LE": (3, 0), "S24_LE": (4, 0), "S16_LE": (2, -1)}
PERIOD_S, PERIODS = 0.05, 40


class AlsaSource(LiveSource):
    jitter_s = 0.2

    def __init__(self, device: str, options: SignalOptions) -> None:
        extras.require("An audio input", "alsaaudio")
        self.name, self._options = Path(device).name.removeprefix("alsa:"), options
        self._pcm = device.removeprefix("alsa:")
        if folder := devices.sysfs_folder(device):
            if not (numbers := re.fullmatch(r"pcmC(\d+)D(\d+)c", folder.name)):
                raise EdgebearError(f"{device} is not an audio input. Name a node such as /dev/snd/pcmC1D0c.")
            self._pcm = f"hw:{numbers[1]},{numbers[2]}"  # with no plug-in, so that nothing resamples
        elif card := CardInput.parse(device):
            folder = card.folder
        calibration = parse_calibration(devices.usb_product(folder)) if folder else None
        if calibration:
            calibration.check(options)
        self._is_direct = self._pcm.startswith("hw:")
        self._calibration = calibration if self._is_direct else None  # a plug-in may mix the channels

    def blocks(self) -> Generator[Block, None, None]:
        import alsaaudio

        try:
            yield from self._capture(alsaaudio)
        except alsaaudio.ALSAAudioError as error:
            raise EdgebearError(
                f"ALSA cannot read {self._pcm} ({error}). `edgebear doctor` lists the inputs."
            ) from error

    def _capture(self, alsaaudio: Any) -> Generator[Block, None, None]:
        options, opening = self._options, (alsaaudio.PCM_CAPTURE, alsaaudio.PCM_NONBLOCK)
        with closing(alsaaudio.PCM(*opening, device=self._pcm)) as probe:
            channels, offered = self._channel_count(probe), probe.getformats()
        if not (name := next((name for name in FORMATS if name in offered), None)):
            raise EdgebearError(
                f"{self._pcm} offers only {', '.join(offered)}. Use an input with {', '.join(FORMATS)}."
            )
        rate_hz = round(options.rate_hz or USEFUL_RATE_HZ)
        wanted = {
            "rate": rate_hz,
            "channels": channels,
            "format": offered[name],
            "periodsize": round(PERIOD_S * rate_hz),
            "periods": PERIODS,
        }
        with closing(alsaaudio.PCM(*opening, device=self._pcm, **wanted)) as pcm:
            granted = pcm.info()
            while True:
                frames, content = pcm.read()  # after an overrun, `frames` is negative and the stream is restarted
                counts = counts_24(content, *FORMATS[name]).reshape(-1, granted["channels"])
                yield replace(self._block(counts, granted["rate"]), lost_samples=int(frames < 0))
                if frames < granted["period_size"]:
                    time.sleep(PERIOD_S)

    def _channel_count(self, probe: Any) -> int:
        if self._calibration:
            return len(self._calibration.counts_per_g or self._calibration.counts_per_volt)
        # A plug-in would offer any number of channels, and take minutes to list them.
        return int(max(probe.getchannels())) if self._is_direct else self._options.interleaved_channels

    def _block(self, counts: NDArray[np.int32], rate_hz: float) -> Block:
        """Takes [frames, channels]. Without a `--sensitivity`, each channel is scaled as the sensor states."""
        options, calibration = self._options, self._calibration
        values: NDArray[Any] = counts
        if calibration and calibration.counts_per_g and options.sensitivity is None:
            values, options = counts / calibration.counts_per_g, replace(options, unit="g")
        signal = options.recording(self.name, {str(number): each for number, each in enumerate(values.T, 1)}, rate_hz)
        indices = tuple(int(channel) - 1 for channel in signal.channels)
        return Block(signal, notices=calibration.notices(options, indices) if calibration else ())


def counts_24(content: bytes, sample_bytes: int, lowest: int) -> NDArray[np.int32]:
    """Every format is scaled as if it had 24 bits, so that a sensitivity holds whichever one is used."""
    stored = np.frombuffer(content, np.uint8).reshape(-1, sample_bytes)[:, max(lowest, 0) : lowest + 3]
    widened = np.zeros((len(stored), 4), np.uint8)
    widened[:, 4 - stored.shape[1] :] = stored
    counts: NDArray[np.int32] = widened.view("<i4")[:, 0] >> 8
    return counts
