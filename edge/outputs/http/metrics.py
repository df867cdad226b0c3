"""Serves what Prometheus scrapes."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edgebear.outputs.advice import FINDINGS
from edgebear.runtime.view import PlantView
from edgebear.verdict import ALARMS, Status

LEVELS = {
    "rms_g": "RMS acceleration",
    "peak_g": "Peak acceleration",
    "crest_factor": "Crest factor: the peak over the RMS",
    "kurtosis": "Kurtosis, which is 3 for Gaussian noise",
    "velocity_rms_mm_s": "RMS velocity up to 1,000 Hz",
}


class Metrics(Collector):
    def __init__(self, view: PlantView) -> None:
        self._view = view

    def collect(self) -> Iterator[Metric]:
        yield from self._of_channels()
        yield from self._of_sensors()
        failures = self._view.backend_failures
        yield GaugeMetricFamily("edgebear_failing_models", "Models whose back end fails", len(failures))
        yield GaugeMetricFamily(
            "edgebear_state_failing", "1 while nothing can be stored", bool(self._view.storage_trouble)
        )

    def _of_channels(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, *more: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"edgebear_{name}", meaning, labels=("sensor", "channel", *more))

        levels = {name: gauge(name, meaning) for name, meaning in LEVELS.items()}
        status = gauge("status", "1 for the present status", "status")
        latency = gauge("latency_seconds", "Time that the last batch's features and networks took")
        life = gauge("remaining_life_seconds", "Remaining life: the median and its 80% interval", "estimate")
        alarm = gauge("alarm", "1 for the alarm that stands, through stops and sensor faults too", "severity")
        unseen = gauge("alarm_unacknowledged", "1 while an alarm has not been acknowledged, though it may have cleared")
        finding = gauge("finding", "1 for each kind of damage that is found", "kind")
        speed = gauge("speed_rpm", "The shaft's speed")
        stale = gauge("out_of_date", "1 when the next verdict is overdue, or the source has ended")
        for latest in self._view.latest():
            verdict = latest.result.verdict
            labels, found = (verdict.sensor, verdict.channel), [each.kind for each in verdict.findings]
            for severity in ALARMS:
                alarm.add_metric((*labels, severity), bool(verdict.alarm and verdict.alarm.severity == severity))
            for kind in dict.fromkeys([*FINDINGS, *found]):
                finding.add_metric((*labels, kind), kind in found)
            unseen.add_metric(labels, latest.needs_acknowledging)
            stale.add_metric(labels, latest.is_stale)
            if verdict.speed:
                speed.add_metric(labels, verdict.speed.rpm)
            for name, family in levels.items():
                if (level := getattr(verdict.levels, name)) is not None:
                    family.add_metric(labels, level)
            for each in get_args(Status):
                status.add_metric((*labels, each), each == verdict.status)
            latency.add_metric(labels, verdict.latency_ms / 1000)
            for name, life_s in vars(verdict.remaining_life).items() if verdict.remaining_life else ():
                life.add_metric((*labels, name.removesuffix("_s")), life_s)
        yield from (*levels.values(), status, alarm, unseen, finding, speed, stale, latency, life)

    def _of_sensors(self) -> Iterator[Metric]:
        dropped = CounterMetricFamily("edgebear_dropped_samples", "Samples lost from each channel", labels=["sensor"])
        age = GaugeMetricFamily(
            "edgebear_last_sample_age_seconds", "Time since the last sample came", labels=["sensor"]
        )
        for sensor in self._view.sensors():
            dropped.add_metric([sensor.name], sensor.lost_samples)
            age.add_metric([sensor.name], sensor.last_sample_age_s)
        yield from (dropped, age)
