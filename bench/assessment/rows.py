"""What an assessment reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AssessmentRow:
    data: str
    measure: str
    measured: str
    target: str = ""
    met: bool | None = None
