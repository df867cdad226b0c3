"""Ways in which a monitor could say `ok`, or lose an alarm, when it should not."""

from pathlib import Path

import numpy as np
import pytest
from helpers import neighbour, signal_of, statuses

from edgebear import Monitor

RATE_HZ = 8000
OWN_MODEL = Path(__file__).parents[2] / "support/released/pump-model"
MACHINE = {"rpm": 1797, "bearing": 6205}
STILL = np.random.default_rng(0).normal(0, 0.001, 8 * RATE_HZ)


def learned(learn_s=20, **options):
    monitor = Monitor(RATE_HZ, **{"learn": learn_s, "models": []} | options)
    assert monitor.push(signal_of(learn_s + 1))[-1].status == "ok"
    return monitor


def replay(state, samples, **options):
    with Monitor(RATE_HZ, state=state, **{"models": []} | options) as monitor:
        return monitor.push(samples)


def test_short_files_finish_learning_and_then_show_a_failed_bearing(tmp_path):
    assert [replay(tmp_path, signal_of(40), learn="15m")[-1].status for _ in range(23)][-2:] == ["learning", "ok"]
    assert statuses(replay(tmp_path, signal_of(40, damage=1))) == ["ok", "learning", "danger"]


def test_a_step_is_not_ok_while_it_waits_to_be_confirmed():
    verdicts = learned(900).push(signal_of(40, gain_db=10))
    assert statuses(verdicts) == ["ok", "learning", "danger"]
    assert "not yet lasted" in verdicts[5].reasons[0]


@pytest.mark.parametrize("interval", ["1h", "30d"])
def test_one_reading_stands_for_its_interval_but_a_knock_in_it_does_not(interval):
    monitor, knocked = Monitor(RATE_HZ, interval=interval, learn="1h", models=[]), signal_of(1).copy()
    knocked[3000:3200] += 20 * np.exp(-np.arange(200) / 40) * np.sin(np.arange(200))
    snapshots = [*[signal_of(1)] * 4, knocked, signal_of(1), 5 * signal_of(1), 10 * signal_of(1)]
    verdicts = [verdict for each in snapshots for verdict in monitor.push(each)]
    assert [each.status for each in verdicts] == ["learning"] * 3 + ["ok"] * 3 + ["danger"] * 2
    assert verdicts[4].levels.rms_g > 5 * verdicts[3].levels.rms_g


@pytest.mark.parametrize("rpm", [240, 480, 650, 1500])
def test_the_velocity_of_a_slow_machine_includes_its_shaft(rpm):
    radians = 2 * np.pi * rpm / 60
    samples = 15 * 2**0.5 * radians / 9806.65 * np.sin(radians * np.arange(10 * RATE_HZ) / RATE_HZ)
    last = Monitor(RATE_HZ, rpm=rpm, iso_group=2, support="rigid", models=[]).push(samples)[-1]
    assert (last.levels.velocity_rms_mm_s, last.levels.iso_zone) == (pytest.approx(15, rel=0.04), "D")
    assert last.status == "danger"


def test_an_alarm_stands_while_the_machine_coasts_down_and_a_neighbour_shakes_it():
    monitor = learned(**MACHINE)
    raised = monitor.push(signal_of(16, damage=0.5))[-1]
    coasting = [signal_of(1, gain_db=gain_db) for gain_db in range(14, -14, -2)]
    last = monitor.push(np.concatenate([*coasting, neighbour(200, -13)]))[-1]
    assert (last.status, last.alarm, last.fault.location) == ("danger", raised.alarm, "outer_race")
    assert monitor.push(signal_of(90))[-1].status == "ok"


def test_a_duty_far_under_the_baseline_is_not_ok():
    last = learned().push(neighbour(10, -13))[-1]
    assert (last.status, "13 dB quieter" in last.reasons[0]) == ("learning", True)


def test_located_damage_stands_when_the_speed_moves():
    monitor = Monitor(RATE_HZ, learn=10, models=[], **MACHINE)
    assert monitor.push(signal_of(16, damage=0.1))[-1].fault
    assert {each.status for each in monitor.push(signal_of(160, damage=0.1, speed=1.05))} == {"warning"}


def test_a_users_model_needs_most_of_five_and_its_alarm_outlasts_a_stop_and_an_unfamiliar_signal(tmp_path, monkeypatch):
    monkeypatch.setattr("edgebear.health.diagnosis.UNNAMED_CONFIDENCE", 2)  # so that only the model speaks

    def statuses_of(samples):
        return [each.status for each in replay(tmp_path, samples, models=OWN_MODEL)]

    damaged, unfamiliar = signal_of(3, damage=0.3), neighbour(8, 0)
    assert set(statuses_of(np.append(damaged[: 2 * RATE_HZ], signal_of(5)))) == {"learning"}
    assert statuses_of(damaged) == ["learning", "learning", "warning"]
    assert replay(tmp_path, STILL, models=OWN_MODEL)[-1].alarm.severity == "warning"
    assert set(statuses_of(unfamiliar)) == {"warning"}
    assert "without the model mtl-cnn-lite" in replay(tmp_path, signal_of(8))[-1].reasons[-1]
    assert statuses_of(signal_of(3)) == ["warning", "warning", "learning"]


@pytest.mark.parametrize("before_s", [0, 30, 200])
def test_a_disturbance_while_learning_neither_stops_the_machine_nor_blinds_its_baseline(before_s):
    monitor = Monitor(RATE_HZ, learn="10m", models=[], velocity_limits="off")
    samples = np.concatenate([signal_of(before_s), signal_of(70, gain_db=22), signal_of(540 - before_s)])
    assert statuses(monitor.push(samples)) == ["learning", "ok"]
    assert monitor.push(signal_of(40, gain_db=12))[-1].status == "danger"


def test_the_limits_stay_in_order_after_a_quiet_spell():
    verdicts = learned().push(np.append(signal_of(60, gain_db=-8), signal_of(20, gain_db=3)))
    assert statuses(verdicts) == ["ok"]
    assert all(each.limits.warning_rms_g < each.limits.danger_rms_g for each in verdicts)


@pytest.mark.parametrize("change", [{"sensitivity": 10}, {"sensitivity": 0.1}, {"sensitivity": 1000}, {"unit": "m/s2"}])
def test_a_changed_scale_is_noticed_and_costs_no_baseline(tmp_path, change):
    replay(tmp_path, signal_of(8), learn=6)
    verdicts = replay(tmp_path, signal_of(20), **change)
    assert {(each.status, each.alarm) for each in verdicts} == {("sensor_fault", None)}
    assert "--sensitivity" in verdicts[-1].reasons[0]
    assert statuses(replay(tmp_path, signal_of(8))) == ["ok"]


def test_a_new_sensor_with_its_own_sensitivity_keeps_the_baseline(tmp_path):
    replay(tmp_path, signal_of(8), learn=6)
    with Monitor(RATE_HZ, state=tmp_path, sensitivity=100, models=[]) as monitor:
        assert statuses(monitor.push(100 * signal_of(8))) == ["ok"]
    assert any("has changed" in notice for notice in monitor.notices)


def test_damage_that_can_no_longer_be_checked_says_how_to_clear_it(tmp_path):
    replay(tmp_path, signal_of(8, damage=0.2), **MACHINE)
    last = replay(tmp_path, signal_of(100))[-1]
    assert last.status == "warning"
    assert "`edgebear relearn`" in last.reasons[-1]
