"""Uses the baseline to say whether a machine has stopped, and whether its sensor's scale has changed."""

import math

from edgebear.config.machine import MachineOptions
from edgebear.dsp.indicators import Layout
from edgebear.dsp.measuring import Measurement
from edgebear.health.evidence import Observation
from edgebear.health.state import ChannelState

# Under the quietest duty. Featureless noise need fall less far.
STOPPED_DB, STOPPED_NOISE_DB = 20, 12
TRUSTED_AFTER_S, TRUSTED_AFTER_SHARE = 300, 0.5  # until then, all that was learned may have been a disturbance
SAME_SCALE_DB = 1.0
SAME_LEVEL_DB = 3.0


def is_stopped(state: ChannelState, measured: Measurement, in_g: bool, machine: MachineOptions) -> bool:
    baseline = state.baseline
    if measured.is_still(in_g, machine):
        return True
    if baseline.quiet_rms_db is None or (in_g and machine.stopped_below_g is not None):
        return False
    fall_db = baseline.quiet_rms_db - measured.levels_db[Layout.RMS]
    if measured.is_noise:
        return bool(fall_db > STOPPED_NOISE_DB)
    is_trusted = baseline.running_s >= min(TRUSTED_AFTER_S, TRUSTED_AFTER_SHARE * baseline.learn_s)
    return bool(is_trusted and fall_db > STOPPED_DB)


def scale_problem(state: ChannelState, seen: Observation, measured: Measurement) -> str | None:
    """A new scale is right for a new sensor or kind of file, and wrong for the old one. Only the level can tell."""
    baseline = state.baseline
    change_db = 20 * math.log10(seen.scale / (state.scale or seen.scale))
    if baseline.quiet_rms_db is None or (abs(change_db) < SAME_SCALE_DB and seen.in_g == state.in_g):
        return None
    loudest_db = baseline.quiet_rms_db if baseline.loudest_db is None else baseline.loudest_db[Layout.RMS]
    rms_db = measured.levels_db[Layout.RMS]
    miss_db, old_scale_miss_db = (
        max(baseline.quiet_rms_db - each_db, each_db - loudest_db) for each_db in (rms_db, rms_db - change_db)
    )
    if miss_db <= min(SAME_LEVEL_DB, old_scale_miss_db):
        return None
    return (
        "the baseline was learned with another --unit or --sensitivity: "
        "give the earlier ones, or run `edgebear reset` to learn again"
    )
