"""Says what a channel's analysis found, what to do about it, and what it could not check."""

import math

from edgebear.config.machine import LEARN_S
from edgebear.health.state_machine import CLIPPING
from edgebear.outputs import advice
from edgebear.outputs.charts.axes import number
from edgebear.outputs.report.analysis import RANKS, ChannelAnalysis
from edgebear.outputs.text_lines import describe_answer, describe_levels, describe_life, describe_offset, describe_time

CLIPPED_LEVELS = "; the signal clips, so the true levels are higher"
COMPARED_S = 60  # that are worth recording after the baseline
MEANINGS = {
    "learning": "No change was judged, as no baseline applies yet.",
    "ok": "Nothing has changed for the worse.",
    "warning": "The vibration is higher than it should be.",
    "danger": "The vibration is much higher than it should be.",
    "stopped": "The machine is not running.",
    "sensor_fault": "The signal cannot be trusted.",
}


def summary(channel: ChannelAnalysis) -> str:
    verdict = channel.verdict
    if verdict.findings:
        return f"{advice.describe_findings([vars(each) for each in verdict.findings])} was found."
    was_searched = RANKS[verdict.status] > 1 and not channel.obstacle
    return "No bearing damage was found. " * was_searched + MEANINGS[verdict.status]


def action(channel: ChannelAnalysis) -> str:
    verdict = channel.verdict
    findings, severity = [vars(each) for each in verdict.findings], verdict.alarm.severity if verdict.alarm else None
    if severity:
        return advice.action(severity, severity, findings)
    if verdict.status == "sensor_fault":
        return "Check the sensor, its mounting, its cable and its range, and record again."
    if verdict.status == "stopped":
        return "Record again while the machine runs."
    if verdict.status == "ok":
        return "Nothing. Keep measuring as usual."
    return ("See what was not checked. " if channel.obstacle else "No repair is needed. ") + _more_to_record(channel)


def unchecked(channel: ChannelAnalysis) -> list[str]:
    verdict, machine = channel.verdict, channel.machine
    if RANKS[verdict.status] <= 1:
        return []
    gaps = [channel.obstacle]
    if not verdict.speed:
        gaps.append("The speed is not known, so no part is named and nothing is shown in orders. Give --rpm.")
    if not machine.bearings and not channel.obstacle:
        gaps.append("The bearing is not known, so its damaged part cannot be named. Give --bearing.")
    if not channel.in_g:
        gaps.append("The scale is not known, so no level is held to a limit in mm/s. Give --unit or --sensitivity.")
    elif verdict.levels.velocity_rms_mm_s is None:
        gaps.append("The velocity was not measured: it needs a whole second of signal at over 2,000 Hz.")
    if not any(each.limits for each in channel.moments):
        gaps.append("Nothing was compared with a baseline, so a slow rise would not show.")
    return [each for each in gaps if each]


def facts(channel: ChannelAnalysis) -> list[tuple[str, str]]:
    verdict, machine, count = channel.verdict, channel.machine, len(channel.moments)
    if channel.is_series:
        extent = f"{count:,} snapshots over {describe_time(channel.span_s)}"
    else:
        extent = describe_offset(channel.span_s)
    faulty = sum(bool(moment.flaw) for moment in channel.moments)
    unfit = {name: each for name in verdict.models for each in verdict.reasons if each.startswith(f"{name} needs")}
    reasons = [each for each in verdict.reasons if each not in unfit.values() and not each.endswith("% learned")]
    is_low = any(moment.flaw == CLIPPING for moment in channel.moments) and not channel.is_series
    onset, own_levels, life, speed = channel.onset, channel.own_levels, verdict.remaining_life, verdict.speed
    rows = [
        ("Signal", f"{extent} at {number(channel.rate_hz, 5)} Hz{', simulated' * verdict.simulated}"),
        ("Speed", speed and f"{number(speed.rpm)} rpm, {speed.source}"),
        ("Bearing", "; ".join(each.name for each in machine.bearings)),
        ("Onset", onset and f"the alarm {'rose at' if onset.number > 1 else 'stands from'} {channel.when(onset)}"),
        ("Untrusted", faulty and f"{faulty:,} of {count:,} readings"),
        *(("Reason", reason) for reason in reasons),
        ("Last levels" if channel.is_series else "Levels", describe_levels(verdict.levels) + is_low * CLIPPED_LEVELS),
        (f"At {describe_offset(verdict.offset_s)}", own_levels and describe_levels(own_levels)),
        ("Life left", life and describe_life(life)),
        *(("Model", unfit.get(name) or f"{name}: {describe_answer(each)}") for name, each in verdict.models.items()),
        *(("Not checked", each) for each in unchecked(channel)),
    ]
    return [(name, str(text)) for name, text in rows if text]


def _more_to_record(channel: ChannelAnalysis) -> str:
    if any(each.limits for each in channel.moments):
        return "Record for longer, with the machine at its usual speed and load."
    running = [each for each in channel.moments if RANKS[each.status] > 1]
    have_s, learn_s = sum(each.end_s - each.start_s for each in running), channel.machine.learn_s or LEARN_S
    if channel.is_series:
        count = max(math.ceil((learn_s - have_s) * len(running) / (have_s or 1)), 0) + 3
        return f"To have changes judged, add at least {count:,} more snapshots."
    more = describe_time(max(learn_s - have_s, 0) + COMPARED_S)
    return f"To have changes judged, record about {more} more of running in the same file."
