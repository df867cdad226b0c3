"""A part's comb is followed against the baseline, through the whole pipeline."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import statuses

from edgebear import Monitor
from edgebear.config.machine import MachineOptions
from edgebear.health.diagnosis import SURE_CONFIDENCE
from edgebear.health.trend import CombTrend
from edgebear.runtime.replaying import Replay
from edgebear.sources.conditions import with_impacts
from edgebear.sources.simulation import Duty, Impacts, Machine, Simulation

RATE_HZ, MACHINE = 12_000, Machine()
FAINT_G, GROWN_G, DOUBTFUL_G, DAMAGED_G = 0.045, 0.11, 0.155, 0.3


def watched(*stints, order=MACHINE.bearing.fault_orders["outer_race"]):
    """Each stint is a number of 4 s snapshots, ten minutes apart, and the force of what strikes in them."""
    snapshots = []
    for seed, (count, force_g) in enumerate(stints):
        simulation = Simulation(with_impacts(MACHINE, Impacts(order, force_g, slip=0.005)), RATE_HZ, seed)
        snapshots += [simulation.advance(4 * RATE_HZ, 0) for _ in range(count)]
    options = MachineOptions.with_bearing(MACHINE.rpm, MACHINE.bearing, learn_s=6000)
    return list(Replay(snapshots, RATE_HZ, 600).verdicts(options))


def test_a_faint_tone_that_was_always_there_raises_nothing():
    assert statuses(watched((40, GROWN_G))) == ["learning", "ok"]


def test_the_same_tone_warns_if_it_has_grown():
    verdicts = watched((15, FAINT_G), (10, GROWN_G))
    assert statuses(verdicts) == ["learning", "ok", "warning"]
    (finding,) = verdicts[-1].findings
    assert (finding.kind, finding.evidence[0].tone.order) == ("outer_race", pytest.approx(3.585, rel=0.005))
    assert verdicts[-1].reasons[0].endswith("has grown since the baseline")


def test_an_alarm_lasts_while_the_comb_lingers_and_clears_once_it_has_gone():
    verdicts = watched((15, 0), (3, DAMAGED_G), (20, 0.9 * GROWN_G), (15, 0))
    assert statuses(verdicts) == ["learning", "ok", "warning", "ok"]
    assert all(each.alarm for each in verdicts[17:45])


def test_what_is_not_the_bearings_own_is_learned_but_is_never_growth():
    trend = CombTrend(0)
    for look in range(10):
        trend.update(0.1, is_own=False, looks=5, is_due=look == 9)
    assert trend.limit == pytest.approx(0.2)
    for is_own in (False, True):
        later = replace(trend)
        grown = [later.update(0.3, is_own, 5, True) or later.has_grown for _ in range(5)]
        np.testing.assert_equal(grown, [False, False, is_own, is_own, is_own])


@pytest.mark.parametrize("speed_moved", [False, True])
def test_one_doubtful_look_at_a_grown_comb_warns_only_at_a_steady_speed(speed_moved):
    monitor = Monitor(RATE_HZ, rpm=MACHINE.rpm, bearing=6205, learn=48, models=[])
    monitor.push(Simulation(MACHINE, RATE_HZ, 0).advance(56 * RATE_HZ, 0))
    simulation = Simulation(with_impacts(MACHINE, Impacts(3.585, DOUBTFUL_G, slip=0.005)), RATE_HZ, 1)
    speeds = np.linspace(1, 1 + 0.04 * speed_moved, 8)
    last = monitor.push(np.concatenate([simulation.advance(RATE_HZ, 0, Duty(each)) for each in speeds]))[-1]
    assert [each.confidence < SURE_CONFIDENCE for each in last.findings] == [True] * (not speed_moved)


def test_one_snapshot_that_stands_for_a_day_is_no_growth_by_itself():
    def snapshot(seed, force_g):
        machine = with_impacts(MACHINE, Impacts(MACHINE.bearing.fault_orders["outer_race"], force_g, slip=0.005))
        return Simulation(machine, RATE_HZ, seed).advance(4 * RATE_HZ, 0)

    snapshots = [snapshot(*each) for each in enumerate([0] * 6 + [GROWN_G, 0, GROWN_G, GROWN_G])]
    options = MachineOptions.with_bearing(MACHINE.rpm, MACHINE.bearing, learn_s=4 * 86_400)
    alarms = [bool(each.alarm) for each in Replay(snapshots, RATE_HZ, 86_400).verdicts(options)]
    assert alarms == [False] * 9 + [True]
