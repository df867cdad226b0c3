"""Follows each channel through a replay, and gives it one verdict."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.config.plant import Plant
from edgebear.dsp import levels
from edgebear.errors import EdgebearError
from edgebear.outputs import station
from edgebear.outputs.report.sketch import SpectrogramSketch, WaveformSketch
from edgebear.outputs.text_lines import describe_answer, describe_levels, describe_life, describe_time
from edgebear.recording import Block
from edgebear.runtime.channel import Channel
from edgebear.verdict import Levels, RemainingLife, Status, Verdict

# A file's verdict is its latest of the highest rank, so that a stop at its end hides no alarm.
RANKS: dict[Status, int] = {"sensor_fault": 0, "stopped": 1, "learning": 2, "ok": 2, "warning": 3, "danger": 4}
TOO_SHORT = "The signal is too short for damage to be located."
MEANINGS: dict[Status, str] = {
    "learning": "It is too soon to know this machine's normal, so no change is judged.",
    "ok": "Nothing has changed for the worse.",
    "warning": "Plan an inspection.",
    "danger": "The machine may fail soon.",
    "stopped": "The machine is not running.",
    "sensor_fault": "The signal cannot be trusted.",
}


@dataclass(frozen=True, slots=True)
class Moment:
    offset_s: float
    status: Status
    levels: Levels
    headroom_db: float | None
    life: RemainingLife | None


@dataclass
class ChannelAnalysis:
    """All that a replay showed of one channel."""

    machine: MachineOptions
    rate_hz: float
    in_g: bool
    span_s: float
    is_series: bool
    spectrogram: SpectrogramSketch
    waveform: WaveformSketch
    """Of the whole file, or of the last snapshot."""
    moments: list[Moment] = field(default_factory=list)
    changes: list[Verdict] = field(default_factory=list)
    """Each verdict whose status is new."""
    around_verdict: tuple[Floats, ...] = ()
    about_damage: str = ""
    """That none was located, or why none could be."""
    _chosen: Verdict | None = None
    _snapshot: Floats | None = None
    _second: Levels | None = None
    """Of the verdict's own second, where the machine has changed and its overall levels would hide that."""

    @property
    def verdict(self) -> Verdict:
        assert self._chosen
        return self._chosen

    @property
    def summary(self) -> str:
        status, fault = self.verdict.status, self.verdict.fault
        if fault:
            return f"{fault.location.replace('_', '-').capitalize()} damage is located. {MEANINGS[status]}"
        if status == "learning":
            return f"{self.about_damage} {MEANINGS[status]}"
        return f"{MEANINGS[status]} {self.about_damage}" if RANKS[status] > 1 else MEANINGS[status]

    @property
    def facts(self) -> list[tuple[str, str]]:
        verdict, count = self.verdict, len(self.moments)
        extent = f"{count:,} snapshots over {describe_time(self.span_s)}" if self.is_series else f"{self.span_s:,.4g} s"
        faulty = sum(moment.status == "sensor_fault" for moment in self.moments)
        unfit = {name: each for name in verdict.models for each in verdict.reasons if each.startswith(f"{name} needs")}
        reasons = [each for each in verdict.reasons if each not in unfit.values() and not each.endswith("% learned")]
        return [
            ("Signal", f"{extent} at {self.rate_hz:,g} Hz{', simulated' * verdict.simulated}"),
            *([("Untrusted", f"{faulty:,} of {count:,} readings")] if faulty else []),
            *(("Reason", reason) for reason in reasons),
            ("Last levels" if self.is_series else "Levels", describe_levels(verdict.levels)),
            *([(f"At {verdict.offset_s:,.0f} s", describe_levels(self._second))] if self._second else []),
            *([("Life left", describe_life(verdict.remaining_life))] if verdict.remaining_life else []),
            *(
                ("Model", unfit.get(name) or f"{name}: {describe_answer(answer)}")
                for name, answer in verdict.models.items()
            ),
        ]

    def hear(self, samples: Floats, first_sample: int) -> None:
        self.spectrogram.add(samples, first_sample)
        if self.is_series:
            self._snapshot = samples
        else:
            self.waveform.add(samples, first_sample)

    def note(self, verdict: Verdict, channel: Channel) -> None:
        if not self.moments or self.moments[-1].status != verdict.status:
            self.changes.append(verdict)
        headroom_db = verdict.limits.headroom_db if verdict.limits else None
        self.moments.append(
            Moment(verdict.offset_s, verdict.status, verdict.levels, headroom_db, verdict.remaining_life)
        )
        # Of a series, what counts is how the machine last ran.
        least = (
            min(RANKS[self._chosen.status], RANKS["ok"] if self.is_series else RANKS["danger"]) if self._chosen else 0
        )
        if RANKS[verdict.status] >= least:
            self._chosen, self.around_verdict = verdict, channel.recent or self.around_verdict
        if channel.monitor:
            locator = channel.monitor.judge.locator
            self.about_damage = "No damage is located." if locator.has_looked else locator.obstacle or TOO_SHORT

    def finish(self) -> None:
        if self._snapshot is not None:
            self.waveform = WaveformSketch(len(self._snapshot), self.rate_hz)
            self.waveform.add(self._snapshot, 0)
        elif running := [moment.levels for moment in self.moments if RANKS[moment.status] > 1]:
            self._second = self.verdict.levels if len(self.changes) > 1 else None
            self._chosen = replace(self.verdict, levels=levels.combine(running, self.machine.zones_mm_s))


@dataclass(frozen=True)
class Analysis:
    name: str
    channels: list[ChannelAnalysis]
    notices: list[str]


def analyze(plant: Plant) -> Analysis:
    device = Path(plant.sensor[0].device)
    if str(device) != "sim" and not (device.is_file() or device.is_dir()):
        raise EdgebearError(
            f"There is no recording {device}. Give a file or a folder, or make one with `edgebear record`."
        )
    findings: dict[str, ChannelAnalysis] = {}
    with station.opened(plant, None, None, keeps_state=False) as opened:
        (post,), (source,) = opened.watcher.posts, opened.sources
        assert source
        span_s = source.span_s or 0

        def hear(block: Block) -> None:
            for name, samples in zip(block.signal.channels, block.signal.samples, strict=True):
                if name not in findings:
                    findings[name] = _begin(block, post.machine, source.spans_s.get(name, span_s), source.interval_s)
                findings[name].hear(samples, block.first_sample)

        post.listener = hear
        for verdict in opened.verdicts():
            findings[verdict.channel].note(verdict, post.channels[verdict.channel])
    for finding in findings.values():
        finding.finish()
    # The report is for others, who have no use for the folders of this machine.
    notices = [notice.replace(str(device), device.resolve().name) for notice in opened.watcher.notices]
    notices = [each for each in notices if all(each != finding.about_damage for finding in findings.values())]
    return Analysis(post.name, list(findings.values()), notices)


def _begin(block: Block, machine: MachineOptions, span_s: float, interval_s: float | None) -> ChannelAnalysis:
    signal = block.signal
    span, snapshot = max(round(span_s * signal.rate_hz), 1), signal.samples.shape[1] if interval_s else None
    spectrogram = SpectrogramSketch(span, signal.rate_hz, snapshot, max(round((interval_s or 0) * signal.rate_hz), 1))
    return ChannelAnalysis(
        machine,
        signal.rate_hz,
        signal.in_g,
        span_s,
        bool(interval_s),
        spectrogram,
        WaveformSketch(span, signal.rate_hz),
    )
