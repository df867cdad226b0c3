"""Follows each channel through a replay, and gives it one verdict."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.config.plant import Plant
from edgebear.dsp import levels
from edgebear.errors import EdgebearError
from edgebear.health.state_machine import CLIPPING
from edgebear.outputs.dispatch import dispatched
from edgebear.outputs.report.sketch import SpectrogramSketch, WaveformSketch
from edgebear.outputs.text_lines import describe_answer, describe_levels, describe_life, describe_time
from edgebear.recording import Block, Excerpt
from edgebear.runtime.result import Result
from edgebear.runtime.starting import open_plant
from edgebear.verdict import Levels, RemainingLife, Status, Verdict

# A file's verdict is its latest of the highest rank, so that a stop at its end hides no alarm.
RANKS: dict[Status, int] = {"sensor_fault": 0, "stopped": 1, "learning": 2, "ok": 2, "warning": 3, "danger": 4}
MOST_LISTED_SPANS = 5
CLIPPED_LEVELS = "; the signal clips, so the true levels are higher"
MEANINGS: dict[Status, str] = {
    "learning": "There is no baseline yet that applies, so no change is judged.",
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
    start_s: float
    flaw: str | None
    """This says why the samples cannot be trusted, though they may have given an alarm."""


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
    around_verdict: Excerpt | None = None
    """These are the samples of the verdict's evidence, or else those that led up to it."""
    about_damage: str = ""
    """That none was located, or why none could be."""
    _chosen: Verdict | None = None
    _last_fault: Verdict | None = None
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
        faulty = sum(bool(moment.flaw) for moment in self.moments)
        unfit = {name: each for name in verdict.models for each in verdict.reasons if each.startswith(f"{name} needs")}
        reasons = [each for each in verdict.reasons if each not in unfit.values() and not each.endswith("% learned")]
        is_low = any(moment.flaw == CLIPPING for moment in self.moments) and not self.is_series
        return [
            ("Signal", f"{extent} at {self.rate_hz:,g} Hz{', simulated' * verdict.simulated}"),
            *([("Untrusted", f"{faulty:,} of {count:,} readings")] if faulty else []),
            *(("Reason", reason) for reason in reasons),
            ("Last levels" if self.is_series else "Levels", describe_levels(verdict.levels) + is_low * CLIPPED_LEVELS),
            *([(f"At {verdict.offset_s:,.0f} s", describe_levels(self._second))] if self._second else []),
            *([("Life left", describe_life(verdict.remaining_life))] if verdict.remaining_life else []),
            *(
                ("Model", unfit.get(name) or f"{name}: {describe_answer(answer)}")
                for name, answer in verdict.models.items()
            ),
        ]

    def add_samples(self, samples: Floats, first_sample: int) -> None:
        self.spectrogram.add(samples, first_sample)
        if self.is_series:
            self._snapshot = samples
        else:
            self.waveform.add(samples, first_sample)

    def add_result(self, result: Result) -> None:
        verdict = result.verdict
        if not self.moments or self.moments[-1].status != verdict.status:
            self.changes.append(verdict)
        headroom_db = verdict.limits.headroom_db if verdict.limits else None
        start_s = verdict.offset_s if self.is_series else self.moments[-1].offset_s if self.moments else 0
        flaw = verdict.reasons[0] if verdict.status == "sensor_fault" else CLIPPING * (CLIPPING in verdict.reasons)
        self.moments.append(
            Moment(
                verdict.offset_s,
                verdict.status,
                verdict.levels,
                headroom_db,
                verdict.remaining_life,
                start_s,
                flaw or None,
            )
        )
        self._last_fault = verdict if verdict.status == "sensor_fault" else self._last_fault
        # Of a series, what counts is how the machine last ran.
        least = (
            min(RANKS[self._chosen.status], RANKS["ok"] if self.is_series else RANKS["danger"]) if self._chosen else 0
        )
        if RANKS[verdict.status] >= least:
            self._chosen, self.around_verdict = verdict, result.diagnosed or result.recent or self.around_verdict
        self.about_damage = result.obstacle or "No damage is located."

    def finish(self) -> None:
        """A recording that ends in a sensor fault, or is mostly one, does not show that the machine is healthy."""
        verdict, spans = self.verdict, self._untrusted_spans()
        faulty = sum(moment.status == "sensor_fault" for moment in self.moments)
        is_blind = self.moments[-1].status == "sensor_fault" or 2 * faulty >= len(self.moments)
        if self._last_fault and is_blind and not verdict.alarm:
            verdict = replace(self._last_fault, reasons=[])
        if self._snapshot is not None:
            self.waveform = WaveformSketch(len(self._snapshot), self.rate_hz)
            self.waveform.add(self._snapshot, 0)
        elif running := [each.levels for each in self.moments if RANKS[each.status] > 1 or each.flaw == CLIPPING]:
            self._second = verdict.levels if len(self.changes) > 1 and verdict.levels.kurtosis else None
            verdict = replace(verdict, levels=levels.combine(running, self.machine.zones_mm_s))
        self._chosen = replace(verdict, reasons=[*(each for each in verdict.reasons if each != CLIPPING), *spans])

    def _untrusted_spans(self) -> list[str]:
        spans, after = [], 0
        for flaw, group in groupby(self.moments, lambda moment: moment.flaw):
            first, *_ = moments = list(group)
            after += len(moments)
            if flaw:
                end = "the end" if after == len(self.moments) else self._place(after, self.moments[after].start_s)
                spans.append(f"from {self._place(after - len(moments), first.start_s)} to {end}, {flaw}")
        if len(spans) > MOST_LISTED_SPANS:
            hidden = len(spans) - MOST_LISTED_SPANS
            spans[MOST_LISTED_SPANS - 1 : -1] = [f"the signal cannot be trusted in {hidden:,} more place(s)"]
        return spans

    def _place(self, index: int, time_s: float) -> str:
        return f"snapshot {index + 1:,} ({describe_time(time_s)})" if self.is_series else f"{time_s:,.0f} s"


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
    channels: dict[str, ChannelAnalysis] = {}
    with open_plant(plant, None, keeps_state=False) as opened:
        (sensor,), (source,) = opened.loop.sensors, opened.sources
        assert source

        def add_block(_: str, block: Block) -> None:
            for name, samples in zip(block.signal.channels, block.signal.samples, strict=True):
                if name not in channels:
                    span_s = source.spans_s.get(name, source.span_s or 0)
                    channels[name] = _begin(block, sensor.profile.machine, span_s, source.interval_s)
                channels[name].add_samples(samples, block.first_sample)

        with dispatched(plant, opened.loop, None, listener=add_block) as results:
            for result in results:
                channels[result.verdict.channel].add_result(result)
    for channel in channels.values():
        channel.finish()
    # The report is for others, who have no use for the folders of this machine.
    notices = [notice.replace(str(device), device.resolve().name) for notice in opened.loop.notices]
    notices = [each for each in notices if all(each != channel.about_damage for channel in channels.values())]
    return Analysis(sensor.profile.name, list(channels.values()), notices)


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
