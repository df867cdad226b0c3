import nptdms
import numpy as np
import pytest
from helpers import vibration

from edgebear import EdgebearError, readers
from edgebear.config.signal import SignalOptions

RATE_HZ = 4000
SAMPLES = vibration(1, RATE_HZ)
RPM = np.linspace(600, 1500, RATE_HZ, dtype=np.float32)


@pytest.mark.parametrize("heading", ["Speed (rpm)", "Speed (V)", "Speed"])
@pytest.mark.parametrize("channels", [(), ("speed", "x")])
def test_an_auxiliary_column_follows_the_accelerations_unscaled(tmp_path, heading, channels):
    rows = np.c_[RPM, 1000 * SAMPLES]
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header=f"{heading},x (mg)", comments="")
    options = SignalOptions(RATE_HZ, channels=channels, auxiliary_channels=("speed",))
    recording = readers.read(tmp_path / "a.csv", options)
    assert (recording.channels, recording.in_g) == (("x", "Speed"), True)
    np.testing.assert_allclose(recording.samples, [SAMPLES, RPM], rtol=1e-6)


@pytest.mark.parametrize("step", [1, 8])
def test_an_auxiliary_channel_with_its_own_clock_is_put_on_the_accelerations(tmp_path, step):
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as writer:
        for name, unit, values, count in (("DE", "g", SAMPLES, 7), ("Speed", "rpm", RPM[::step], 3)):
            properties = {"wf_increment": 1 / len(values), "unit_string": unit}
            for piece in np.array_split(values, count):
                writer.write_segment([nptdms.ChannelObject("Pump", name, piece, properties)])
    recording = readers.read(tmp_path / "a.tdms", SignalOptions(auxiliary_channels=("Speed",)))
    np.testing.assert_array_equal(recording.samples, [SAMPLES, RPM[::step].repeat(step)])


def test_a_stream_keeps_its_auxiliary_channel_unscaled():
    stored = {"1": np.array([7, 0], np.int16), "2": np.array([100, -200], np.int16)}
    recording = SignalOptions(RATE_HZ, sensitivity=100, auxiliary_channels=("1",)).recording("it", stored, None)
    assert (recording.channels, recording.in_g, recording.samples.tolist()) == (("2", "1"), True, [[1, -2], [7, 0]])
    with pytest.raises(EdgebearError, match="no channel left"):
        SignalOptions(RATE_HZ, auxiliary_channels=("1", "2")).recording("it", stored, None)


@pytest.mark.parametrize(("unit", "per_g"), [("g", 1), ("m/s2", 9.80665)])
def test_gravity_on_three_axes_settles_the_unit(tmp_path, unit, per_g):
    axes_g = SAMPLES[:, None] + [0.1, -0.6, 0.8]
    np.savetxt(tmp_path / "a.csv", axes_g * per_g, delimiter=",", header="x,y,z", comments="")
    (signal,) = readers.open_signals(tmp_path / "a.csv", SignalOptions(RATE_HZ, channels=("y",)))
    assert signal.notices == (f"No unit is stated, but gravity on the three axes is in {unit}.",)
    np.testing.assert_allclose(signal.whole().samples[0], axes_g[:, 1], atol=1e-6)
