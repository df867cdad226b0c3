"""Defines the values of one channel that Modbus and OPC UA both serve. Their codes are documented, and never change."""

from dataclasses import dataclass

from edgebear.outputs.advice import FINDINGS
from edgebear.runtime.view import Latest
from edgebear.verdict import rank

# A register that was never written holds 0, which must not read as `ok`.
STATUSES = ("no_data", "ok", "learning", "stopped", "sensor_fault", "warning", "danger")
FINDING_KINDS = ("none", *FINDINGS)
OTHER_FINDING = 99
MEASUREMENTS = ("RmsG", "PeakG", "CrestFactor", "Kurtosis", "VelocityMmS", "SpeedRpm", "LifeLeftHours")


@dataclass(frozen=True)
class Tags:
    status: int
    alarm: int
    needs_acknowledging: bool
    finding: int
    measurements: tuple[float | None, ...]
    """These are in the order of MEASUREMENTS, and None where they are not known."""

    @classmethod
    def of(cls, latest: Latest) -> "Tags":
        """An alarm stands while its channel is out of date, but the status and the levels are no longer known."""
        verdict = latest.result.verdict
        levels, speed, life = verdict.levels, verdict.speed, verdict.remaining_life
        values = [levels.rms_g, levels.peak_g, levels.crest_factor, levels.kurtosis, levels.velocity_rms_mm_s]
        values += [speed.rpm if speed else None, life.median_s / 3600 if life else None]
        kind = verdict.findings[0].kind if verdict.findings else "none"
        return cls(
            0 if latest.is_stale else STATUSES.index(verdict.status),
            rank(verdict.alarm.severity if verdict.alarm else None),
            latest.needs_acknowledging,
            FINDING_KINDS.index(kind) if kind in FINDING_KINDS else OTHER_FINDING,
            tuple(None if latest.is_stale else each for each in values),
        )
