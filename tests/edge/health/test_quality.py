import numpy as np
import pytest
from helpers import RATE_HZ, judged, seconds_of, statuses, vibration

from edgebear.config.machine import MachineOptions
from edgebear.dsp import quality
from edgebear.sources.simulation import Duty

SOUND = vibration(1, RATE_HZ, damage=0)
TIME_S = np.arange(RATE_HZ) / RATE_HZ


def with_stretch(value, samples=1000, offset=0):
    spoiled = SOUND + offset
    spoiled[5000 : 5000 + samples] = value
    return spoiled


SPOILED = {
    "flat": np.ones(RATE_HZ, np.float32),
    "NaN": with_stretch(np.nan, 1),
    "infinite": with_stretch(np.inf, 1),
    "drops out": with_stretch(0),
    "drops out for 39 ms": with_stretch(0, offset=1),
    "clips": np.clip(SOUND, -0.15, 0.15),
    "signal clips": np.minimum(SOUND + 1, 1.2),
}


@pytest.mark.parametrize("reason", SPOILED)
def test_a_spoiled_second_is_a_sensor_fault_and_is_not_learned_from(reason):
    _, verdicts = judged([*seconds_of(6), *[SPOILED[reason]] * 30, SOUND], learn_s=10)
    assert statuses(verdicts) == ["learning", "sensor_fault", "learning"]
    assert reason in verdicts[-2].reasons[0]
    assert verdicts[-1].reasons == ["the baseline is 70% learned"]


@pytest.mark.parametrize("seed", range(40))
def test_a_sound_signal_passes_however_coarsely_it_is_rounded(seed):
    random = np.random.default_rng(seed)
    count, step = random.choice([100, 2560, RATE_HZ]), 10 ** random.uniform(-4, 0)
    tone = random.choice([0, 1, 30]) * np.sin(2 * np.pi * random.choice([25, 100, 1000, 3200, 77.7]) * TIME_S[:count])
    samples = (np.round((random.normal(size=count) + tone) / step) * step + random.normal()).astype(np.float32)
    assert quality.flaw(samples, RATE_HZ) is None
    assert not quality.clips(samples)


@pytest.mark.parametrize("frequency_hz", [12, 50, 100, 1000, 3200])
def test_a_pure_tone_clips_only_when_it_is_cut(frequency_hz):
    tone = np.sin(2 * np.pi * frequency_hz * TIME_S).astype(np.float32)
    cut = np.clip(tone, -0.5, 0.5)
    assert (quality.clips(tone), quality.clips(cut)) == (False, True)
    assert quality.flaw(cut, RATE_HZ) is None


@pytest.mark.parametrize("gain", [1, 100])
def test_a_stop_is_known_from_the_noise_or_from_the_learned_level_and_freezes_the_clock(gain):
    signal = [*seconds_of(8), *seconds_of(20, duty=Duty(speed=0)), *seconds_of(8)]
    _, verdicts = judged([gain * each + 1 for each in signal], learn_s=12)
    assert statuses(verdicts) == ["learning", "stopped", "learning", "ok"]
    assert [each.status for each in verdicts].count("learning") == 11


def test_a_machine_that_has_never_run_is_stopped_unless_the_user_knows_better():
    still = seconds_of(3, duty=Duty(speed=0))
    assert statuses(judged(still)[1]) == ["stopped"]
    assert statuses(judged(still, stopped_below_g=0.001)[1]) == ["learning"]
    assert statuses(judged([0.05 * each for each in seconds_of(3)])[1]) == ["learning"]


@pytest.mark.parametrize("offset_g", [0, 1, -9.81])
def test_the_levels_of_a_sine_whatever_the_offset(offset_g):
    samples = (offset_g + np.sin(2 * np.pi * 100 * TIME_S)).astype(np.float32)
    levels = judged([samples], iso_group=1, support="flexible")[1][0].levels
    assert list(vars(levels).values()) == [*map(pytest.approx, (0.7071, 1, 1.414, 1.5, 11.04)), "D"]


@pytest.mark.parametrize("seed", range(10))
def test_velocity_counts_only_its_band(seed):
    random = np.random.default_rng(seed)
    rate_hz, inside_hz = int(random.choice([4000, 12_000, 44_100])), random.uniform(20, 950)
    time_s = np.arange(rate_hz) / rate_hz
    samples = sum(np.sin(2 * np.pi * hz * time_s) for hz in (3, inside_hz, 1500)).astype(np.float32)
    velocity_mm_s = judged([samples], rate_hz)[1][0].levels.velocity_rms_mm_s
    assert velocity_mm_s == pytest.approx(9806.65 / (2 * np.pi * inside_hz) / 2**0.5, rel=0.01)


@pytest.mark.parametrize(("samples", "rate_hz"), [(2560, RATE_HZ), (100, 100), (10, 10), (3, RATE_HZ)])
def test_no_velocity_is_given_where_its_band_cannot_be_seen(samples, rate_hz):
    levels = judged([SOUND[:samples]] * 8, rate_hz, interval_s=1, learn_s=2)[1][-1].levels
    assert levels.rms_g
    assert levels.velocity_rms_mm_s is None


@pytest.mark.parametrize(
    ("velocity_mm_s", "zone", "status"),
    [(1.3, "A", "ok"), (2.7, "B", "ok"), (2.9, "C", "warning"), (4.6, "D", "danger")],
)
def test_iso_zones_are_given_only_on_request_and_then_count(velocity_mm_s, zone, status):
    second = (velocity_mm_s / 11.037 * np.sin(2 * np.pi * 100 * TIME_S)).astype(np.float32)
    asked = judged([second] * 8, learn_s=5, iso_group=2, support="rigid")[1][-1]
    assert (asked.levels.iso_zone, asked.status) == (zone, status)
    plain = judged([second] * 8, learn_s=5)[1][-1]
    assert (plain.levels.iso_zone, plain.status) == (None, "ok")
    assert MachineOptions(iso_group=1, support="rigid").zones_mm_s == (2.3, 4.5, 7.1)
