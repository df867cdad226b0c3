"""Defines what an assessment reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AssessmentRow:
    data: str
    measure: str
    measured: str
    target: str = ""
    met: bool | None = None
    plain_rule: str = ""
    """This is what a plain rule gets on the same data."""
