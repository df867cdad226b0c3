"""Machines at any speed, with any bearings, and with faults that are not a bearing's."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
from helpers import signal_of, statuses

from edgebear import Monitor
from edgebear.config.bearings import CATALOGUE, parse_mounted_bearing
from edgebear.sources import conditions
from edgebear.sources.simulation import Duty, Machine, Simulation

RATE_HZ = 8000
PUMP = Machine(rpm=1480, bearing=CATALOGUE["6309"], slip=0.005)


def simulated(machine, seconds, damage=0, rate_hz=RATE_HZ):
    return Simulation(machine, rate_hz, 0).advance(seconds * rate_hz, damage)


def watched(samples, rate_hz=RATE_HZ, **options):
    return Monitor(rate_hz, models=[], **options).push(samples)


def kinds(verdict):
    return [(each.kind, each.component) for each in verdict.findings]


def ramp(seconds, damage=0.15):
    """The signal, and the shaft's turns, from 70% of 1,797 rpm upwards."""
    simulation, rows = Simulation(Machine(), RATE_HZ, 0), []
    simulation.advance(1, damage, Duty(0.7))
    for second in range(seconds):
        rows.append([simulation.advance(RATE_HZ, damage, Duty(0.7 + 0.035 * (second + 1))), simulation.turns])
    return np.concatenate(rows, axis=1)


@pytest.mark.parametrize("rpm", [1720, 1880, "600-1900", None])
def test_the_speed_is_refined_or_estimated(rpm):
    speed = watched(signal_of(2), rpm=rpm)[-1].speed
    assert (speed.rpm, speed.source) == (pytest.approx(1797, rel=0.003), "estimated")


def test_without_lines_the_speed_is_the_stated_one_or_unknown():
    noise = np.random.default_rng(0).normal(0, 0.1, 4 * RATE_HZ)
    assert {(each.speed.rpm, each.speed.source) for each in watched(noise, rpm=1480)} == {(1480, "stated")}
    assert {each.speed for each in watched(noise + np.sin(2 * np.pi * 50 * np.arange(len(noise)) / RATE_HZ))} == {None}


def test_a_speed_that_the_signal_contradicts_names_no_part():
    verdicts = watched(simulated(Machine(fault="inner_race"), 8, 0.2), rpm=1797 / 0.66, bearing=6205)
    assert (kinds(verdicts[-1]), {each.fault for each in verdicts}) == ([("bearing", None)], {None})
    assert "shows 1,797 rpm and not the stated 2,723 rpm" in verdicts[-1].reasons[-1]


@pytest.mark.parametrize("given", ["range", "tacho", "rpm_channel", "sent"])
def test_the_diagnosis_holds_on_a_ramp(given):
    samples, turns = ramp(8)
    rpm = 60 * RATE_HZ * np.gradient(turns)
    if given == "sent":
        monitor = Monitor(RATE_HZ, models=[], bearing=6205)
        seconds = zip(np.split(samples, 8), np.split(rpm, 8), strict=True)
        last = [monitor.push(second, rpm=speeds.mean()) for second, speeds in seconds][-1][-1]
    elif given == "range":
        last = watched(samples, rpm=(700, 1900), bearing=6205)[-1]
    else:
        other, options = (5.0 * (4 * turns % 1 < 0.5), {"pulses": 4}) if given == "tacho" else (rpm, {})
        last = watched(np.stack([other, 100 * samples]), sensitivity=100, bearing=6205, **{given: 1}, **options)[-1]
    source = {"range": "estimated", "sent": "external"}.get(given, "tacho")
    assert (last.speed.rpm, last.speed.source) == (pytest.approx(rpm[-RATE_HZ:].mean(), rel=0.01), source)
    assert last.fault.location == "outer_race"
    assert last.fault.evidence[0].tone.order == pytest.approx(3.585, rel=0.01)
    assert last.fault.evidence[0].tone.prominence_db > 20


def test_a_speed_that_has_gone_stale_or_a_dead_tachometer_is_not_used():
    monitor = Monitor(RATE_HZ, models=[])
    verdicts = monitor.push(signal_of(1), rpm=1790) + monitor.push(signal_of(13))
    assert [each.speed.source for each in verdicts] == ["external"] * 11 + ["estimated"] * 3
    dead = Monitor(RATE_HZ, models=[], tacho=2)
    assert dead.push(np.stack([signal_of(2), np.zeros(2 * RATE_HZ)]))[-1].speed.source == "estimated"
    assert ("No speed has been sent" in monitor.notices[-1], "no regular pulses" in dead.notices[-1]) == (True, True)


def test_a_new_speed_is_learned_when_it_is_met_and_the_old_one_is_kept():
    monitor = Monitor(RATE_HZ, learn=20, models=[])
    assert statuses(monitor.push(signal_of(21, speed=0.6))) == ["learning", "ok"]
    faster = monitor.push(signal_of(15, gain_db=3))
    assert (statuses(faster), faster[0].reasons) == (
        ["learning", "ok"],
        [f"the baseline at {faster[0].speed.rpm:,.0f} rpm is not learned yet"],
    )
    assert statuses(monitor.push(signal_of(5, speed=0.6))) == ["ok"]


def test_a_speed_goes_back_to_its_own_baseline_from_a_quieter_one_beside_it():
    monitor = Monitor(RATE_HZ, learn=20, models=[], velocity_limits="off")
    monitor.push(signal_of(21))
    assert statuses(monitor.push(signal_of(15, speed=0.875, gain_db=-8))) == ["learning", "ok"]
    assert statuses(monitor.push(signal_of(30, speed=0.98, gain_db=3))) == ["ok"]


def test_a_speed_that_was_learned_at_a_light_load_takes_the_load_of_the_one_beside_it():
    monitor = Monitor(RATE_HZ, learn=20, models=[], velocity_limits="off")
    monitor.push(np.append(signal_of(21), signal_of(15, speed=0.87, gain_db=-7)))
    assert statuses(monitor.push(signal_of(30, speed=0.87))) == ["ok"]
    assert statuses(monitor.push(signal_of(30, speed=0.87, gain_db=5))) == ["ok", "warning"]


def test_a_band_lies_around_the_speed_that_it_learned_and_not_one_that_was_passed():
    monitor = Monitor(RATE_HZ, learn=20, models=[], velocity_limits="off")
    monitor.push(np.append(signal_of(1, speed=0.87), signal_of(25, speed=0.8)))
    assert statuses(monitor.push(signal_of(20, speed=0.95))) == ["learning", "ok"]
    assert statuses(monitor.push(signal_of(5, speed=0.74))) == ["ok"]


def test_a_drive_that_takes_the_shaft_across_10_hz_changes_neither_the_velocity_nor_the_status():
    machine = Machine(rpm=745, tones_g=((1, 0.05), (2, 0.01), (3, 0.02), (4, 0.01)))
    monitor, simulation = Monitor(RATE_HZ, rpm=745, unit="g", learn=20, models=[]), Simulation(machine, RATE_HZ, 0)
    slower, faster = (
        monitor.push(np.concatenate([simulation.advance(RATE_HZ, 0, Duty(rpm / 745)) for _ in range(25)]))
        for rpm in (510, 565)
    )
    assert statuses(slower + faster) == ["learning", "ok"]
    assert faster[-1].levels.velocity_rms_mm_s == pytest.approx(slower[-1].levels.velocity_rms_mm_s, rel=0.25)


def test_a_louder_new_speed_does_not_raise_the_limits_of_the_one_beside_it():
    monitor = Monitor(RATE_HZ, learn=20, models=[], velocity_limits="off")
    before = monitor.push(signal_of(21))[-1].limits
    assert statuses(monitor.push(signal_of(15, speed=0.87, gain_db=6))) == ["learning", "ok"]
    assert monitor.push(signal_of(5))[-1].limits.warning_rms_g == before.warning_rms_g


@pytest.mark.parametrize("options", [{}, {"rpm": 990, "bearing": 6309}])
@pytest.mark.parametrize("rate_hz", [8000, 12_800, 25_600])
def test_blows_on_a_machine_at_rest_are_not_bearing_damage(options, rate_hz):
    simulation = Simulation(replace(PUMP, rpm=990), rate_hz, 0)
    samples = np.concatenate([simulation.advance(rate_hz, 0, Duty(0, knock_g=g)) for g in [0, 2, 0, 7, 0, 20] * 4])
    verdicts = watched(samples, rate_hz, unit="g", **options)
    assert {each.status for each in verdicts} == {"stopped", "learning"}
    assert not any(each.findings for each in verdicts)


def test_an_alarm_stands_at_other_speeds_which_do_not_learn_its_damage():
    monitor = Monitor(RATE_HZ, learn=20, models=[], velocity_limits="off")
    monitor.push(np.concatenate([signal_of(21, speed=0.6), signal_of(10), signal_of(10, gain_db=7)]))
    slower = monitor.push(np.append(signal_of(30, speed=0.6), signal_of(30, speed=0.8, gain_db=7)))
    assert (statuses(slower), "was seen at 1," in slower[-1].reasons[-1], slower[-1].findings) == (
        ["warning"],
        True,
        [],
    )
    assert statuses(monitor.push(signal_of(30))) == ["warning", "ok"]
    assert statuses(monitor.push(signal_of(15, speed=0.8))) == ["learning", "ok"]


def test_a_machine_that_fails_as_its_speed_changes_is_not_learned_as_healthy():
    monitor = Monitor(RATE_HZ, learn=20, models=[], velocity_limits="off")
    monitor.push(signal_of(21))
    assert statuses(monitor.push(signal_of(40, speed=0.8, gain_db=22))) == ["learning", "danger"]


@pytest.mark.parametrize("rpm", [600, 800, 1200, 1797, 2950])
def test_a_failed_bearings_comb_is_not_taken_for_a_new_speed(rpm):
    samples = np.append(simulated(Machine(rpm=rpm), 12), simulated(Machine(rpm=rpm, slip=0.002), 30, damage=1))
    verdicts = watched(samples, learn=10, velocity_limits="off")
    assert {each.status for each in verdicts[-20:]} == {"danger"}
    assert all(each.speed.rpm == pytest.approx(rpm, rel=0.08) for each in verdicts if each.speed)


@pytest.mark.parametrize("options", [{}, {"rpm": 1797, "bearing": "NU 2218"}])
def test_damage_is_found_with_no_bearing_and_says_what_would_name_the_part(options):
    monitor = Monitor(RATE_HZ, models=[], **options)
    last = monitor.push(signal_of(8, damage=0.2))[-1]
    assert (last.status, kinds(last), last.fault) == ("warning", [("bearing", None)], None)
    assert last.findings[0].evidence[0].tone.frequency_hz == pytest.approx(107.4, rel=0.01)
    assert last.reasons[-1] == "to name the part, give the bearing (--bearing)"
    assert any("bpfo=" in notice for notice in monitor.notices) == bool(options)


@pytest.mark.parametrize("text", ["bpfo=3.05,bpfi=4.95,bsf=1.99,ftf=0.38", "BPFI=4.95, BPFO=3.05, BSF=3.98"])
def test_makers_multiples_give_the_elements_impacts_whichever_way_they_are_published(text):
    assert parse_mounted_bearing(text).fault_orders == pytest.approx(CATALOGUE["6309"].fault_orders, rel=0.02)


def test_each_of_several_bearings_is_looked_at_on_its_own_shaft():
    assert kinds(watched(signal_of(8, damage=0.2), rpm=1797, bearing=[6205, 6309])[-1]) == [("outer_race", "6205")]
    output = Machine(rpm=1797 / 1.7, bearing=CATALOGUE["6309"], fault="inner_race", tones_g=((1.7, 0.05), (3.4, 0.03)))
    shaft = {"name": "output", "ratio": 1 / 1.7, "bearing": 6309}
    last = watched(simulated(output, 16, 0.2), rpm=1797, bearing=6205, shaft=[shaft])[-1]
    assert kinds(last) == [("inner_race", "output 6309")]


def test_a_chipped_pinion_is_gear_damage_and_not_the_other_shafts_outer_race():
    sound = conditions.with_gears(replace(PUMP, tones_g=((1, 0.05), (2, 0.02))), 61, 20, 0.1)
    shafts = [{"name": "wheel", "teeth": 61}, {"name": "pinion", "ratio": 3.05, "teeth": 20}]
    for machine, expected in (
        (conditions.with_chipped_tooth(sound, 61, 3.05, 3, 0.04), [("gear", "pinion")]),
        (sound, []),
    ):
        verdicts = watched(simulated(machine, 16, rate_hz=12_800), 12_800, rpm=1480, bearing=6309, shaft=shafts)
        assert (kinds(verdicts[-1]), {each.fault for each in verdicts}) == (expected, {None})


@pytest.mark.parametrize(
    ("kind", "machine"),
    [
        ("unbalance", conditions.with_unbalance(PUMP, 0.1)),
        ("misalignment", conditions.with_misalignment(PUMP, 0.2)),
        ("looseness", conditions.with_looseness(PUMP, 0.08)),
        (None, conditions.with_tones(PUMP, (5, 1))),
    ],
)
@pytest.mark.parametrize("given", [{"rpm": 1480, "bearing": 6309}, {}])
def test_a_change_is_named_only_where_its_evidence_is_clear(kind, machine, given):
    samples = np.concatenate([simulated(each, 16, rate_hz=25_600) for each in (PUMP, machine)])
    last = watched(samples, 25_600, learn=10, velocity_limits="off", **given)[-1]
    assert (last.status, "above the baseline" in "".join(last.reasons)) in (("warning", True), ("danger", True))
    assert [(each.kind, len(each.evidence)) for each in last.findings] == [(kind, 1)] * bool(kind)
    assert last.remaining_life is None


def test_noise_at_the_highest_frequencies_alone_is_poor_lubrication_and_a_rough_race_is_not():
    healthy, rough = (Simulation(PUMP, 25_600, 0).advance(16 * 25_600, 0, roughness_db=each) for each in (0, 14))
    hiss = scipy.signal.sosfilt(scipy.signal.butter(8, 4000, "high", fs=25_600, output="sos"), healthy[::-1])
    for worse, expected in ((healthy + 3 * hiss, [("lubrication", None)]), (rough, [])):
        last = watched(np.append(healthy, worse), 25_600, rpm=1480, bearing=6309, learn=10)[-1]
        assert (last.alarm is not None, kinds(last)) == (True, expected)


def test_looseness_from_the_first_day_is_not_taken_for_half_the_speed():
    last = watched(simulated(conditions.with_looseness(PUMP, 0.15), 8), rpm=1480)[-1]
    assert (last.speed.rpm, kinds(last)) == (pytest.approx(1480, rel=0.005), [("looseness", None)])


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, "danger"),
        ({"velocity_limits": "12,20"}, "warning"),
        ({"velocity_limits": (20, 30)}, "ok"),
        ({"velocity_limits": "off"}, "ok"),
    ],
)
def test_14_mm_s_from_the_first_day(options, status):
    last = watched(simulated(conditions.with_unbalance(PUMP, 0.265), 8), learn=5, **options)[-1]
    assert (last.levels.velocity_rms_mm_s, last.status) == (pytest.approx(14, rel=0.03), status)
    assert status == "ok" or kinds(last) == [("unbalance", None)]
