"""ALSA's formats, a serial port's alignment, a crowd of pipes, and the count of lost samples."""

import os

import numpy as np
import pytest
from live import DAMAGED, SOUND

from edgebear.config.signal import RAW_FORMATS, SignalOptions
from edgebear.recording import Block, Recording
from edgebear.sources import raw
from edgebear.sources.alsa import FORMATS, counts_24
from edgebear.sources.gaps import LossCounter
from edgebear.sources.serial_port import misalignment


@pytest.mark.parametrize(
    ("name", "stored"), [("S32_LE", "77003480"), ("S24_3LE", "003480"), ("S24_LE", "00348077"), ("S16_LE", "3480")]
)
def test_every_audio_format_gives_the_same_counts(name, stored):
    assert counts_24(bytes.fromhex(2 * stored), *FORMATS[name]).tolist() == [0x803400 - 2**24] * 2
    assert counts_24(b"", *FORMATS[name]).tolist() == []


@pytest.mark.parametrize("signal", [SOUND, SOUND + 1, DAMAGED], ids=["sound", "gravity", "damaged"])
@pytest.mark.parametrize(
    ("name", "gain"), [("s16le", 2000), ("s16be", 2000), ("f32le", 1), ("f32be", 1), ("s32le", -4e5)]
)
def test_a_serial_stream_that_starts_within_a_sample_is_put_in_step(signal, name, gain):
    dtype = RAW_FORMATS[name]
    content = (gain * signal[:400]).astype(dtype).tobytes()
    for skipped in range(dtype.itemsize):
        assert misalignment(content[skipped:], dtype) == -skipped % dtype.itemsize


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("s32le", (4e5 * SOUND).astype(int) * 256),
        ("s32be", (2000 * SOUND).astype(int) * 65_536),
        ("s16le", (100 * SOUND).astype(int) * 16),
        ("s16le", (10 * SOUND).astype(int) + 2000),
        ("s16be", 0 * SOUND),
        ("s16le", np.random.default_rng(0).integers(-30_000, 30_000, 400)),
        ("f32le", np.round(2048 * SOUND) / 2048),
        ("f64le", SOUND),
    ],
)
def test_padded_coarse_flat_and_loud_streams_are_left_in_step(name, values):
    assert misalignment(values.astype(RAW_FORMATS[name]).tobytes(), RAW_FORMATS[name]) == 0


@pytest.mark.parametrize(("threads", "rate_hz", "pause_s"), [(8, 25_600, 0), (116, 25_600, 0.2), (400, 51_200, 0.1067)])
def test_a_pipe_among_many_is_read_less_often_but_long_before_it_fills(
    tmp_path, monkeypatch, threads, rate_hz, pause_s
):
    os.mkfifo(path := tmp_path / "sensor")
    sleeps_s = []
    monkeypatch.setattr(raw, "PIPE_BYTES", 65_536)
    monkeypatch.setattr(raw.threading, "active_count", lambda: threads)
    monkeypatch.setattr(raw.time, "sleep", sleeps_s.append)
    with path.open("r+b", buffering=0) as pipe:
        blocks = raw.PipeSource(str(path), SignalOptions(rate_hz)).blocks()
        for samples in np.arange(20_000, dtype="<f4").reshape(2, -1):
            pipe.write(samples.tobytes())
            np.testing.assert_array_equal(next(blocks).signal.samples[0], samples)
        blocks.close()
    assert sum(sleeps_s) == pytest.approx(pause_s, abs=0.001)


def counted(arrivals_s, lost_at=None):
    """Of blocks of a tenth of a second, each filled with its number: those that are passed on, and what was lost."""
    counter, released = LossCounter(), []
    for number, now_s in enumerate(arrivals_s):
        signal = Recording(np.full((1, 100), number, np.float32), 1000, ("x",))
        counter.add(Block(signal, lost_samples=int(number == lost_at)), now_s)
        released += counter.release(now_s, jitter_s=0.05)
    released += counter.release(np.inf, jitter_s=0.05)
    return len(released), {int(each.signal.samples[0, 0]): each.lost_samples for each in released if each.lost_samples}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("drift", [0.98, 1, 1.02])
def test_jitter_drift_and_a_late_reader_lose_nothing(seed, drift):
    random = np.random.default_rng(seed)
    arrivals_s = 0.1 * drift * np.arange(600) + random.exponential(0.01, 600)
    arrivals_s[300] += 2
    assert counted(np.maximum.accumulate(arrivals_s)) == (600, {})


@pytest.mark.parametrize("gap_s", [0.08, 1, 3600])
def test_a_silent_loss_is_counted_and_the_block_that_may_hold_it_is_dropped(gap_s):
    arrivals_s = 0.1 * np.arange(60) + gap_s * (np.arange(60) >= 30)
    assert counted(arrivals_s) == (59, {31: round(1000 * gap_s) + 100})
    assert counted(arrivals_s, lost_at=30) == (60, {30: round(1000 * gap_s)})
