"""Says in the crew's words what was found and what to do, for the page, the report and notifications alike."""

from collections.abc import Sequence
from typing import Any

# A Modbus register holds a kind's place here, counted from 1, so new kinds go at the end.
FINDINGS = {
    "outer_race": ("Outer-race damage", "Order a new bearing."),
    "inner_race": ("Inner-race damage", "Order a new bearing."),
    "rolling_element": ("Rolling-element damage", "Order a new bearing."),
    "bearing": ("Bearing damage", "Check the bearings nearest the sensor."),
    "unbalance": ("Unbalance", "Clean the rotor, look for lost parts, and balance it."),
    "misalignment": ("Misalignment", "Check the coupling and align the shafts."),
    "looseness": ("Looseness", "Check the bolts, the feet and the bearings' fit."),
    "gear": ("Gear damage", "Inspect the teeth and the oil."),
    "lubrication": ("Poor lubrication", "Lubricate the bearing, and see that the level falls."),
}
ALARM_ACTIONS = {
    "warning": "Plan an inspection.",
    "danger": "Inspect the machine now, and plan to stop it: it may fail soon.",
}
SENSOR_ACTION = "Check the sensor, its mounting and its cable. The machine is not being monitored."
CAVEAT = "edgebear advises. It is not a machine-protection system."


def describe_findings(findings: Sequence[dict[str, Any]]) -> str:
    """Takes findings by their keys, as they are stored. A user's model may name a kind of its own."""
    names = [FINDINGS.get(each["kind"], [each["kind"].replace("_", " ").capitalize()])[0] for each in findings]
    places = [f" ({each['component']})" if each["component"] else "" for each in findings]
    return "; ".join(dict.fromkeys(name + place for name, place in zip(names, places, strict=True)))


def action(status: str, severity: str | None, findings: Sequence[dict[str, Any]]) -> str:
    """Returns what to do about an alarm or a faulty sensor, and nothing if there is neither."""
    steps = [ALARM_ACTIONS[severity]] if severity else []
    steps += [FINDINGS[each["kind"]][1] for each in findings if each["kind"] in FINDINGS]
    return " ".join(dict.fromkeys([*steps, *[SENSOR_ACTION] * (status == "sensor_fault")]))
