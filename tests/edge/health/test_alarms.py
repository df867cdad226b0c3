from dataclasses import astuple

import numpy as np
import pytest
from helpers import judged, seconds_of, statuses

from edgebear import readers
from edgebear.health.life import HALVING_DB, LAW, Degradation
from edgebear.sources.conditions import with_unbalance
from edgebear.sources.simulation import Duty, Machine

LEARNED = seconds_of(25)


def after_learning(*stretches, **options):
    return judged([*LEARNED, *(second for stretch in stretches for second in stretch)], learn_s=20, **options)[1][25:]


@pytest.mark.parametrize("speed", [0.9, 1, 1.1])
@pytest.mark.parametrize("load_db", [-3, 3])
@pytest.mark.parametrize("rpm", [1000, 1950, 2200])  # the last two take a gear tone across 800 Hz, up and down
def test_a_modest_change_raises_no_alarm(speed, load_db, rpm):
    machine = Machine(rpm=rpm)
    signal = seconds_of(20, machine=machine) + seconds_of(15, machine=machine, duty=Duty(speed, load_db))
    assert statuses(judged(signal, learn_s=20)[1]) == ["learning", "ok"]


def test_a_duty_seen_while_learning_raises_no_alarm_however_late_it_returns():
    heavy = seconds_of(12, duty=Duty(load_db=13))
    assert statuses(judged(heavy + 8 * LEARNED + heavy, learn_s=25)[1]) == ["learning", "ok"]
    assert statuses(after_learning(heavy)) == ["ok", "danger"]


def test_knocks_raise_no_alarm_and_hide_none():
    knocks = seconds_of(3, duty=Duty(knock_g=200))
    signal = [*LEARNED[:8], *knocks, *LEARNED, *knocks, *LEARNED, *seconds_of(9, roughness_db=12)]
    verdicts = judged(signal, learn_s=20)[1]
    assert statuses(verdicts) == ["learning", "ok", "warning"]
    assert {each.status for each in verdicts[-34:-9]} == {"ok"}


def test_running_in_raises_no_alarm_and_does_not_blunt_danger():
    running_in = seconds_of(20, duty=Duty(load_db=5))
    failing = seconds_of(10, duty=Duty(load_db=4), roughness_db=14)
    assert statuses(judged(running_in + 2 * LEARNED + failing, learn_s=20)[1]) == ["learning", "ok", "danger"]
    assert statuses(judged(4 * running_in + failing, learn_s=20)[1]) == ["learning", "ok", "warning"]


def test_slow_wear_is_not_learned_as_normal():
    wear = [second for step in range(13) for second in seconds_of(20, roughness_db=step, seed=step)]
    verdicts = after_learning(wear)
    assert statuses(verdicts) == ["ok", "warning"]
    assert "kHz is" in verdicts[-1].reasons[0]


def test_an_alarm_clears_only_well_below_where_it_rose():
    borderline, loud = seconds_of(12, roughness_db=6), seconds_of(12, roughness_db=12)
    assert statuses(after_learning(borderline)) == ["ok"]
    assert statuses(after_learning(loud, borderline)) == ["ok", "warning"]
    assert statuses(after_learning(loud, LEARNED)) == ["ok", "warning", "ok"]


def test_clipping_does_not_hide_danger_nor_clear_it():
    clipped = [np.clip(second, -2, 2) for second in seconds_of(12, damage=1)]
    verdicts = after_learning(clipped, [np.clip(second, -0.1, 0.1) for second in LEARNED])
    assert statuses(verdicts) == ["sensor_fault", "danger"]
    assert "clips" in verdicts[-1].reasons[-1]


def test_a_stop_keeps_the_alarm_and_freezes_the_remaining_life():
    rough = seconds_of(10, roughness_db=12)
    verdicts = after_learning(LEARNED[:3], rough, seconds_of(30, duty=Duty(speed=0)), rough[:1])
    assert statuses(verdicts) == ["ok", "warning", "stopped", "warning"]
    assert verdicts[0].remaining_life is None
    assert verdicts[12].remaining_life == verdicts[-2].remaining_life is not None
    assert "the earlier warning stands" in verdicts[-2].reasons


@pytest.mark.parametrize("gain", [0.2, 1000])
def test_gain_and_gravity_change_no_status(gain):
    life = [*LEARNED, *seconds_of(10, roughness_db=12), *seconds_of(10, damage=0.5)]
    plain, scaled = (judged(signal, learn_s=20)[1] for signal in (life, [gain * each + 1 for each in life]))
    assert [each.status for each in plain] == [each.status for each in scaled]
    assert statuses(plain) == ["learning", "ok", "warning", "danger"]


def test_remaining_life_has_no_scale_of_its_own_and_falls_as_the_level_rises():
    hours, months = (np.array(astuple(LAW.remaining(Degradation(3 * unit, 4 * unit, 5)))) for unit in (1e3, 1e6))
    np.testing.assert_allclose(months, 1000 * hours)
    assert hours[0] < hours[1] < hours[2]
    assert LAW.remaining(Degradation(3e3, 4e3, 5 + HALVING_DB)).median_s == pytest.approx(hours[1] / 2, rel=0.01)


def test_snapshots_count_for_their_interval():
    seen = [each.status for each in judged([second[:2560] for second in LEARNED[:12]], interval_s=60, learn_s=600)[1]]
    assert seen == ["learning"] * 9 + ["ok"] * 3


@pytest.mark.data
@pytest.mark.parametrize("rpm", [800, 1000, 1200])
@pytest.mark.parametrize("fault", ["inner_race", "outer_race", "rolling_element"])
def test_a_quiet_real_rig_is_running_and_its_damage_is_a_change(data, rpm, fault):
    records = (readers.read(data / "uestc" / f"{name}_{rpm}.wav").samples[0] for name in ("healthy", fault))
    seconds = [second for record in records for second in record[:260_000].reshape(13, -1)]
    seen = [each.status for each in judged(seconds, 20_000, learn_s=8)[1]]
    assert seen[:13] == ["learning"] * 7 + ["ok"] * 6
    assert seen[-1] in ("warning", "danger")


def test_unbalance_raises_an_alarm_but_gets_no_remaining_life():
    verdicts = judged([*LEARNED, *seconds_of(30, machine=with_unbalance(Machine(), 1))], learn_s=20)[1]
    assert verdicts[-1].alarm
    assert not any(each.remaining_life for each in verdicts)
