"""Uses the baseline to say whether a machine has stopped, and whether its sensor's scale has changed."""

import math

from edgebear.config.machine import MachineOptions
from edgebear.dsp.indicators import Layout
from edgebear.dsp.measuring import Measurement
from edgebear.health.evidence import Observation
from edgebear.health.speed import LOWEST_FAULT_ORDER, Motion
from edgebear.health.speed_bands import find_band, quiet_rms_db
from edgebear.health.state import ChannelState

# Under the quietest duty. Featureless noise need fall less far.
STOPPED_DB, STOPPED_NOISE_DB = 20, 12
STOPPED_BY_INSTRUMENT_DB = 6  # a speed of 0 may be a broken wire, so the level must agree
TRUSTED_AFTER_S, TRUSTED_AFTER_SHARE = 300, 0.5  # until then, all that was learned may have been a disturbance
SAME_SCALE_DB = 1.0
SAME_LEVEL_DB = 3.0


def without_unlikely_speed(state: ChannelState, seen: Observation) -> Observation:
    """A failing bearing can drown the shaft's lines with its own comb, which must not be learned as a new speed."""
    fastest_rpm = max(band.rpm or 0 for band in state.bands)
    if seen.motion.instrument or not fastest_rpm or (seen.rpm or 0) <= LOWEST_FAULT_ORDER * fastest_rpm:
        return seen
    return seen._replace(motion=Motion())


def is_stopped(state: ChannelState, seen: Observation, measured: Measurement, machine: MachineOptions) -> bool:
    """A machine may be far quieter at a lower speed, so the level is compared with what its speed lets us expect."""
    index = find_band(state.bands, state.band_index, seen.rpm)
    quiet_db = quiet_rms_db(state.bands, None if index is None else state.bands[index], seen.rpm)
    # Faint lines may be a neighbour's, unless the user or the baseline gives a reason to expect them.
    is_expected = quiet_db is not None or machine.rpm_range or seen.motion.instrument
    if measured.is_still(seen.in_g, machine, is_turning=bool(seen.rpm and is_expected)):
        return True
    if quiet_db is None or (seen.in_g and machine.stopped_below_g is not None):
        return False
    fall_db, instrument = quiet_db - measured.levels_db[Layout.RMS], seen.motion.instrument
    if instrument and not instrument.mean_hz:
        return bool(fall_db > STOPPED_BY_INSTRUMENT_DB)
    if measured.is_noise:
        return bool(fall_db > STOPPED_NOISE_DB)
    return bool(fall_db > STOPPED_DB and trusts_quiet_level(state))


def trusts_quiet_level(state: ChannelState) -> bool:
    return state.running_s >= min(TRUSTED_AFTER_S, TRUSTED_AFTER_SHARE * state.band.baseline.learn_s)


def scale_problem(state: ChannelState, seen: Observation, measured: Measurement) -> str | None:
    """A new scale is right for a new sensor or kind of file, and wrong for the old one. Only the level can tell."""
    baseline = state.band.baseline
    change_db = 20 * math.log10(seen.scale / (state.scale or seen.scale))
    if baseline.quiet_rms_db is None or (abs(change_db) < SAME_SCALE_DB and _has_same_numbers(state, seen)):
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
        "give the earlier ones, or run `edgebear relearn` to learn again"
    )


def _has_same_numbers(state: ChannelState, seen: Observation) -> bool:
    """Calling numbers g does not change them. A state of format 1, which has no scale, called any such file's g."""
    was_called_g, is_now_called_g = seen.is_unitless and state.scale is None, state.is_unitless and seen.in_g
    return seen.in_g == state.in_g or was_called_g or is_now_called_g
