import numpy as np
import pytest
import soundfile
from helpers import vibration

from edgebear import EdgebearError, readers
from edgebear.config.signal import SignalOptions

RATE_HZ = 8000
COUNTS = (vibration(1, RATE_HZ) * 5000).astype(np.int16)
TAGS = b"LIST\x90\x01\0\0INFO" + bytes(range(198)) * 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.wav"


@pytest.mark.parametrize("stated_bytes", [0, 4096, 9001])
@pytest.mark.parametrize(("container", "subtype"), [("WAV", "PCM_16"), ("WAV", "PCM_24"), ("RF64", "PCM_16")])
def test_samples_after_a_stale_length_are_read_and_announced(path, container, subtype, stated_bytes):
    soundfile.write(path, np.c_[COUNTS, -COUNTS], RATE_HZ, subtype, format=container)
    whole, content = readers.read(path), bytearray(path.read_bytes())
    at = content.index(b"ds64") + 16 if container == "RF64" else content.index(b"data") + 4
    content[at : at + 4] = stated_bytes.to_bytes(4, "little")
    path.write_bytes(content)
    (signal,) = readers.open_signals(path)
    assert "1 s of samples follow it" in signal.notices[0]
    np.testing.assert_array_equal(signal.whole().samples, whole.samples)


@pytest.mark.parametrize("ending", [TAGS, bytes(5000), b"TAG" + b"a" * 125], ids=["chunk", "padding", "tag"])
def test_what_follows_the_samples_is_not_taken_for_more(path, ending):
    soundfile.write(path, COUNTS, RATE_HZ)
    path.write_bytes(path.read_bytes() + ending)
    np.testing.assert_array_equal(readers.read(path).samples, [COUNTS])


@pytest.mark.parametrize("container", ["RF64", "FLAC"])
def test_a_cut_off_file_is_refused(path, container):
    soundfile.write(path, COUNTS, RATE_HZ, format=container)
    np.testing.assert_array_equal(readers.read(path).samples, [COUNTS])
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(EdgebearError, match="cut off"):
        readers.open_signals(path)


def test_too_many_channels_and_joined_files_are_refused(path):
    soundfile.write(path, np.zeros((10, 257)), RATE_HZ)
    with pytest.raises(EdgebearError, match="limit of 256 channels"):
        readers.open_signals(path)
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(EdgebearError, match="several WAV files"):
        readers.open_signals(path)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_digiducers_calibration_holds_at_every_depth(path, subtype):
    samples_g = vibration(1, RATE_HZ)
    soundfile.write(path, np.outer(samples_g, [33_000, 65_000]) * 9.80665 / 2**23, RATE_HZ, subtype)
    calibration = b"CAL1\x2c\0\0\0" + b"333D01  000001    10000013300065000260102   "
    path.write_bytes(path.read_bytes().replace(b"data", calibration + b"data", 1))
    recording = readers.read(path)
    assert recording.in_g
    np.testing.assert_allclose(recording.samples, [samples_g, samples_g], atol=1e-3)
    with pytest.raises(EdgebearError, match="states its own calibration"):
        readers.read(path, SignalOptions(sensitivity=1e8))
