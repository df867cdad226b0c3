import numpy as np
import pytest

from edgebear.config.bearings import CATALOGUE
from edgebear.dsp.combs import FEATURES, PARTS, RANKS, FaultOrders, find_combs, network_inputs, plan_demodulation
from edgebear.dsp.demodulation import Demodulation
from edgebear.sources.simulation import Machine, Simulation

ORDERS = FaultOrders.of(CATALOGUE["6205"])


def combs_of(samples, rate_hz, shaft_hz, bearing=ORDERS):
    spectra = plan_demodulation(len(samples), rate_hz, shaft_hz, [bearing])(np.float32(samples)[None])
    return find_combs(spectra, [0], [shaft_hz], [bearing])


@pytest.mark.parametrize("seed", range(12))
def test_a_modulation_is_measured_at_its_frequency_and_depth_whatever_the_rate_and_length(seed):
    random = np.random.default_rng(seed)
    rate_hz, shaft_hz = random.choice([8_000, 22_050, 48_828]), random.uniform(10, 30)
    time_s = np.arange(round(random.uniform(60, 400) / shaft_hz * rate_hz)) / rate_hz
    tone_hz, depth = ORDERS.bpfo * shaft_hz * random.uniform(0.97, 1.03), random.uniform(0.25, 0.5)
    samples = random.normal(size=len(time_s)) * (1 + depth * np.cos(2 * np.pi * tone_hz * time_s))
    combs = combs_of(samples, rate_hz, shaft_hz)
    assert combs.features.dtype == np.float32  # though the rate and the speed are NumPy's own numbers
    assert combs.frequency_hz[0, 0, 0] == pytest.approx(tone_hz, rel=0.002)
    assert combs.depth[0, 0, 0] == pytest.approx(depth, rel=0.3)
    assert combs.depth[0, :, 1:].max() < 0.12


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1e9, 0), (1, 1000)])
def test_the_unit_and_an_offset_change_nothing(gain, offset):
    samples = Simulation(Machine(), 12_000, seed=0).advance(24_000, 0.1)
    expected, actual = (combs_of(each, 12_000, 29.95) for each in (samples, gain * samples + offset))
    np.testing.assert_allclose(actual.features[0, 0, 0], expected.features[0, 0, 0], atol=0.02)


def test_a_batch_of_channels_and_bearings_is_each_of_them_alone():
    machines = [Machine(rpm=1700 + 50 * index, fault=part) for index, part in enumerate(PARTS)]
    samples = np.stack([Simulation(each, 12_000, seed=0).advance(24_000, 0.1) for each in machines])
    demodulate, other = Demodulation.plan(24_000, 12_000, 700), FaultOrders(3.05, 4.95)
    asked = [(2, 30, ORDERS), (0, 28.3, other), (0, 28.3, ORDERS), (1, 29.2, ORDERS)]
    together = find_combs(demodulate(samples), *zip(*asked, strict=True)).features
    for features, (channel, shaft_hz, bearing) in zip(together, asked, strict=True):
        alone = find_combs(demodulate(samples[channel][None]), [0], [shaft_hz], [bearing]).features[0]
        np.testing.assert_allclose(features, alone, atol=1e-3)
    inputs = network_inputs(together)
    assert inputs.shape == (len(asked) * RANKS, RANKS * len(PARTS), FEATURES)
    np.testing.assert_equal(inputs[1, : len(PARTS)], together[0, 1])


@pytest.mark.parametrize("samples", [np.zeros(1024), np.arange(5003), np.sin(np.arange(9001)), np.eye(1, 4096, 77)[0]])
@pytest.mark.parametrize("shaft_hz", [0.5, 30, 1000])
def test_signals_with_no_noise_give_finite_features(samples, shaft_hz):
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        assert np.isfinite(combs_of(samples, 8000, shaft_hz).features).all()


def test_orders_that_a_maker_does_not_give_follow_from_the_races():
    races_alone = FaultOrders(ORDERS.bpfo, ORDERS.bpfi)
    assert races_alone.completed == pytest.approx(ORDERS.completed)
    assert (races_alone.parts, ORDERS.parts) == (PARTS[:2], PARTS)
