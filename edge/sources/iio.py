"""Reads accelerometers and ADCs with a Linux IIO driver."""

import os
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgebear.config.signal import SignalOptions
from edgebear.errors import EdgebearError
from edgebear.recording import Block
from edgebear.sources.base import LiveSource
from edgebear.sources.iio_device import IioDevice
from edgebear.sources.raw import chunks
from edgebear.system import devices

TIMESTAMP = "in_timestamp"
BUFFER_S, WATERMARK_S = 4, 0.05
MISSED_PERIODS = 1.9  # between two time stamps


class IioSource(LiveSource):
    def __init__(self, device: str, options: SignalOptions) -> None:
        folder = devices.sysfs_folder(device)
        assert folder is not None
        self.name, self._node, self._device = Path(device).name, device, IioDevice(folder)
        if axes := self._device.channels("accel"):
            if options.unit or options.sensitivity:
                raise EdgebearError(f"{device} states its own scale. Leave out --unit and --sensitivity.")
            self._options, self._is_scaled = replace(options, unit="m/s2"), True
        else:  # millivolts, which mean nothing without a sensitivity
            axes, self._options, self._is_scaled = self._device.channels("voltage"), options, bool(options.sensitivity)
        if not axes:
            raise EdgebearError(
                f"{device} has no buffered acceleration or voltage. `edgebear doctor` lists the sensors."
            )
        named = {axis.removeprefix("in_").removeprefix("accel_"): axis for axis in axes}
        self._axes = {name: named[name] for name in options.pick(device, list(named))}

    def blocks(self) -> Generator[Block, None, None]:
        try:
            # Only one program can hold the node, so it is opened before any setting is touched.
            descriptor = os.open(self._node, os.O_RDONLY | os.O_NONBLOCK)
            try:
                with self._device.restored():
                    yield from self._read(descriptor, self._start())
            finally:
                os.close(descriptor)
        except PermissionError as error:
            raise devices.not_permitted(self._node) from error

    def _start(self) -> float:
        device = self._device
        device.set(device.buffer / "enable", 0)  # a program that was killed leaves it on
        rate_hz = device.set_rate(next(iter(self._axes.values())), self._options.rate_hz)
        rate_hz = self._options.rate_of(self.name, rate_hz)
        for channel in (*self._axes.values(), TIMESTAMP):
            device.set(device.elements / f"{channel}_en", 1)
        device.set(device.folder / "current_timestamp_clock", "monotonic")
        device.attach_trigger()
        device.set(device.buffer / "length", round(BUFFER_S * rate_hz))
        device.set(device.buffer / "watermark", max(1, min(round(WATERMARK_S * rate_hz), device.safe_watermark())))
        device.set(device.buffer / "enable", 1)
        return rate_hz

    def _read(self, descriptor: int, rate_hz: float) -> Generator[Block, None, None]:
        device, scan = self._device, self._device.scan()
        scales = {name: device.number(axis, "scale") for name, axis in self._axes.items()}
        offsets = {name: device.number(axis, "offset") or 0 for name, axis in self._axes.items()}
        has_stamps, spare, last_ns = TIMESTAMP in device.channels(), b"", np.empty(0, np.int64)
        # One read can empty the buffer, so that what a full one dropped lies between two blocks.
        for chunk in chunks(descriptor, round(BUFFER_S * rate_hz) * scan.size_bytes):
            content = spare + chunk
            whole = len(content) - len(content) % scan.size_bytes
            content, spare = content[:whole], content[whole:]
            stored = {name: scan.decode(content, axis) for name, axis in self._axes.items()}
            values = {name: (raw + offsets[name]) * (scales[name] or 1.0) for name, raw in stored.items()}
            in_g = self._is_scaled and None not in scales.values()
            signal = replace(self._options.recording(self.name, values, rate_hz), in_g=in_g)
            if not has_stamps or not content:
                yield Block(signal)
                continue
            stamps_ns = scan.decode(content, TIMESTAMP)
            lost = _lost_before(stamps_ns, last_ns, rate_hz)
            starts, last_ns = np.union1d([0], np.flatnonzero(lost)), stamps_ns[-1:]
            for start, samples in zip(starts, np.split(signal.samples, starts[1:], axis=1), strict=True):
                yield Block(replace(signal, samples=samples), lost_samples=int(lost[start]))


def _lost_before(stamps_ns: NDArray[np.int64], last_ns: NDArray[np.int64], rate_hz: float) -> NDArray[np.int64]:
    periods = np.diff(stamps_ns, prepend=last_ns if len(last_ns) else stamps_ns[:1]) * (rate_hz / 1e9)
    return np.where(periods > MISSED_PERIODS, np.rint(periods) - 1, 0).astype(np.int64)
