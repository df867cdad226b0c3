from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import judged, seconds_of, statuses

import edgebear
from edgebear import EdgebearError
from edgebear.config.bearings import CATALOGUE, parse_bearing
from edgebear.dsp.combs import FaultOrders, find_combs
from edgebear.health.diagnosis import name_damage
from edgebear.inference.scoring_combs import SteadySignal, score_signals
from edgebear.sources.simulation import Duty, Machine, Simulation

FAULTS = ("outer_race", "inner_race", "rolling_element")
PUMP = Machine(rpm=1475, bearing=CATALOGUE["6309"])


network = cache(lambda: edgebear.load("bearing-net", "onnxruntime"))


def locate(samples, rate_hz, shaft_hz, bearing):
    (scored,) = score_signals(network(), [SteadySignal([samples], rate_hz, shaft_hz, [FaultOrders.of(bearing)])])
    return name_damage(scored.bearings[0], None, shaft_hz)


def located(machine, seconds, damage, rate_hz=12_000, stated=1.0, seed=0):
    samples = Simulation(machine, rate_hz, seed).advance(round(seconds * rate_hz), damage)
    return locate(samples + 1, rate_hz, stated * machine.rpm / 60, machine.bearing)


@pytest.mark.parametrize("seed", range(12))
def test_each_fault_is_found_at_any_speed_and_rate_with_its_evidence(seed):
    random, fault = np.random.default_rng(seed), FAULTS[seed % 3]
    machine = Machine(rpm=random.uniform(700, 3500), fault=fault, slip=random.uniform(0, 0.015))
    found = located(machine, 4, 0.1, int(random.choice([10_000, 22_050, 48_000])), random.choice([0.98, 1.02]), seed)
    assert found.kind == fault
    (evidence,) = found.evidence
    assert evidence.tone.frequency_hz == pytest.approx(
        machine.bearing.fault_orders[fault] * machine.rpm / 60, rel=0.005
    )
    assert evidence.harmonics[0].frequency_hz == pytest.approx(2 * evidence.tone.frequency_hz, abs=0.02)
    assert bool(evidence.sidebands) == (fault != "outer_race")


@pytest.mark.parametrize("fault", FAULTS[:2])
@pytest.mark.parametrize(("bearing", "rpm", "seconds"), [("6309", 1475, 8), ("6203", 1500, 4), ("6203", 1772, 2)])
def test_a_fault_near_a_whole_order_is_told_from_it(fault, bearing, rpm, seconds):
    machine = Machine(rpm=rpm, bearing=CATALOGUE[bearing], fault=fault, slip=0.005)
    assert located(machine, seconds, 0.1, stated=1.01).kind == fault


@pytest.mark.parametrize("stated", [0.98, 0.988, 1, 1.008, 1.02])
@pytest.mark.parametrize("vanes", [3, 5])
@pytest.mark.parametrize("seconds", [1, 8])
def test_vanes_are_no_fault_whether_or_not_the_shaft_shows(vanes, stated, seconds):
    for tones_g in (PUMP.tones_g, ()):
        assert located(replace(PUMP, vanes=vanes, tones_g=tones_g), seconds, 0, stated=stated) is None


@pytest.mark.parametrize(("vanes", "stated"), [(4, 4 / 3.585), (5, 5 / 5.415), (5, 5 / 3.585)])
def test_vanes_that_a_change_of_speed_puts_on_a_fault_order_are_no_fault(vanes, stated):
    assert located(Machine(rpm=1400, vanes=vanes), 8, 0, stated=stated) is None


@pytest.mark.parametrize(
    ("machine", "seconds"),
    [
        (replace(PUMP, rpm=2970, vanes=3, mains_hz=50), 8),  # the shaft's line lies beside the hum
        (replace(PUMP, rpm=740, vanes=5, mains_hz=50), 2),  # the vanes beat with the throb at 3.1 orders
    ],
)
def test_what_the_shaft_or_the_mains_explains_exactly_is_not_the_bearings(machine, seconds):
    samples = Simulation(machine, 12_000, 0).advance(seconds * 12_000, 0)
    signal = SteadySignal([samples], 12_000, machine.rpm / 60, [FaultOrders.of(machine.bearing)])
    spectra = signal.demodulation(samples[None])
    combs = find_combs(spectra, [0], [signal.shaft_hz], signal.bearings)
    assert combs.depth[0, 0, 0] > 0.1
    assert combs.is_impostor[0, 0, 0]
    assert score_signals(network(), [signal])[0].bearings[0][0].damaged < 0.1


def test_a_motors_throb_on_a_fault_order_is_no_fault():
    assert located(Machine(rpm=60 * 100 / 3.585, mains_hz=50), 8, 0) is None


def test_impacts_with_no_slip_at_all_are_found():
    impacts = np.zeros(2 * 25_600)
    impacts[np.arange(0, len(impacts), 25_600 / 107.4).astype(int)] = 1
    ringing = np.exp(-np.arange(200) / 30) * np.sin(0.8 * np.arange(200))
    samples = np.convolve(impacts, ringing, "same") + np.random.default_rng(0).normal(0, 0.05, len(impacts))
    assert locate(samples.astype(np.float32), 25_600, 29.95, CATALOGUE["6205"]).kind == "outer_race"


def test_a_fault_beside_a_multiple_of_the_mains_is_found():
    machine = Machine(rpm=60 * 149 / 3.5848, mains_hz=50, slip=0.002)
    assert located(machine, 8, 0.1).kind == "outer_race"


@pytest.mark.parametrize("seed", range(10))
def test_noise_tones_and_knocks_show_nothing(seed):
    random, time_s = np.random.default_rng(seed), np.arange(24_000) / 12_000
    beating = sum(np.sin(2 * np.pi * (2000 + 107.4 * step) * time_s) for step in range(3))
    knocked = Simulation(Machine(), 12_000, seed).advance(24_000, 0, Duty(knock_g=50))
    for samples in (
        random.normal(size=24_000),
        random.standard_t(2, 24_000),
        beating + random.normal(size=24_000),
        knocked,
    ):
        assert locate(samples.astype(np.float32), 12_000, 29.95, CATALOGUE["6205"]) is None


def test_damage_warns_at_once_while_learning_and_clears_slowly():
    conditions = judged(seconds_of(8, damage=0.1) + seconds_of(70), rpm=1797, bearing=Machine.bearing)[1]
    assert statuses(conditions) == ["warning", "learning"]
    assert conditions[0].reasons[0].startswith("outer-race tone at 107.")
    assert conditions[60].fault.location == "outer_race"
    assert conditions[-1].fault is None


@pytest.mark.parametrize(
    ("options", "rate_hz", "cause"),
    [
        ({}, 500, "sample rate of 500 Hz"),
        ({"rpm": 1797, "bearing": Machine.bearing}, 1000, "sample rate under 1,297 Hz"),
    ],
)
def test_why_damage_cannot_be_located(options, rate_hz, cause):
    assert cause in judged([seconds_of(1)[0][:rate_hz]], rate_hz, **options)[0][0].obstacle


@pytest.mark.parametrize(
    "text",
    ["6205", "SKF 6205-2RS", "6205zz", "balls=9,ball_mm=7.94,pitch_mm=39.04", "Pitch_mm=39.04, balls=9, ball_mm=7.94"],
)
def test_ways_to_name_a_bearing(text):
    assert parse_bearing(text) == CATALOGUE["6205"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "62052",
        "NU205",
        "balls=9",
        "balls=9,ball=8,pitch=39",
        "balls=9.5,ball_mm=8,pitch_mm=39",
        "balls=9,ball_mm=39,pitch_mm=8",
        "balls=3,ball_mm=39.5,pitch_mm=39",
        "balls=9,ball_mm=nan,pitch_mm=39",
        "balls=inf,ball_mm=8,pitch_mm=39",
        "balls=9,ball_mm=7,94,pitch_mm=39",
    ],
)
def test_what_is_no_bearing(text):
    with pytest.raises(EdgebearError):
        parse_bearing(text)
