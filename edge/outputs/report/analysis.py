"""Follows each channel through a replay, and gives it one verdict."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import groupby, takewhile
from pathlib import Path

from edgebear.arrays import Floats
from edgebear.config.machine import MachineOptions
from edgebear.config.plant import Plant
from edgebear.dsp import levels
from edgebear.dsp.outline import Outline
from edgebear.dsp.spectrum import Spectrum
from edgebear.errors import EdgebearError
from edgebear.health.state_machine import CLIPPING
from edgebear.outputs.dispatch import dispatched
from edgebear.outputs.report.sketch import MOST_SPECTRA, SpectrogramSketch, WaveformSketch, are_usable
from edgebear.outputs.text_lines import describe_offset
from edgebear.recording import Block, Excerpt
from edgebear.runtime.framing import LOST
from edgebear.runtime.result import Result
from edgebear.runtime.starting import open_plant
from edgebear.sources import Source
from edgebear.verdict import Levels, Limits, RemainingLife, Severity, Status, Verdict

# A file's verdict is its latest of the highest rank, so that a stop at its end hides no alarm.
RANKS: dict[Status, int] = {"sensor_fault": 0, "stopped": 1, "learning": 2, "ok": 2, "warning": 3, "danger": 4}
MOST_LISTED_SPANS = 5


@dataclass(frozen=True, slots=True)
class Moment:
    number: int
    """It counts from 1."""
    start_s: float
    end_s: float
    status: Status
    severity: Severity | None
    levels: Levels
    rpm: float | None
    limits: Limits | None
    life: RemainingLife | None
    flaw: str | None
    """This says why the samples cannot be trusted, though they may have given an alarm."""


@dataclass
class ChannelAnalysis:
    """This holds all that a replay showed of one channel."""

    machine: MachineOptions
    rate_hz: float
    in_g: bool
    span_s: float
    is_series: bool
    spectrogram: SpectrogramSketch
    waveform: WaveformSketch
    """This is the waveform of the whole file, or of the last snapshot."""
    started: datetime | None
    """This is when a series began, if its files' names say."""
    moments: list[Moment] = field(default_factory=list)
    changes: list[tuple[Moment, list[str]]] = field(default_factory=list)
    """These are the moments whose status is new, with their reasons."""
    chosen_moment: Moment | None = None
    recent: Excerpt | None = None
    """These samples led up to the verdict."""
    around_verdict: Excerpt | None = None
    """These are the samples of the verdict's evidence, or else those that led up to it."""
    obstacle: str | None = None
    """This says why damage was not looked for, if it was not."""
    own_levels: Levels | None = None
    """These are of the verdict's own second, where the machine has changed and its overall levels would hide that."""
    _chosen: Verdict | None = None
    _last_fault: Verdict | None = None
    _snapshot: Floats | None = None
    _outlines: dict[int, tuple[float, Outline]] = field(default_factory=dict)
    _holes: list[tuple[float, float]] = field(default_factory=list)
    _next_sample: int = 0

    @property
    def verdict(self) -> Verdict:
        assert self._chosen
        return self._chosen

    @property
    def outlines(self) -> list[tuple[float, Outline]]:
        return list(self._outlines.values()) if self.is_series else self.waveform.outlines

    @property
    def onset(self) -> Moment | None:
        """This is where the verdict's alarm rose."""
        if not self.verdict.alarm or not self.chosen_moment:
            return None
        return [*takewhile(lambda each: each.severity, self.moments[self.chosen_moment.number - 1 :: -1])][-1]

    def add_samples(self, samples: Floats, block: Block) -> None:
        self.spectrogram.add(samples, first_sample := block.first_sample)
        if self.is_series:
            self._snapshot, at_s = samples, first_sample / self.rate_hz
            place, second = round(MOST_SPECTRA * at_s / self.span_s), samples[-round(self.rate_hz) :]
            if place not in self._outlines and len(second) > 1 and are_usable(second):
                self._outlines[place] = at_s, Outline.of(Spectrum.of(second, self.rate_hz))
            return
        self.waveform.add(samples, first_sample)
        if block.lost_samples:
            self._holes.append((self._next_sample / self.rate_hz, first_sample / self.rate_hz))
        self._next_sample = first_sample + len(samples)

    def add_result(self, result: Result) -> None:
        verdict, last = result.verdict, self.moments[-1] if self.moments else None
        flaw = verdict.reasons[0] if verdict.status == "sensor_fault" else CLIPPING * (CLIPPING in verdict.reasons)
        if self.is_series:
            start_s, end_s = verdict.offset_s, verdict.offset_s + result.covers_s
        else:
            start_s, end_s = max(verdict.offset_s - result.covers_s, 0), verdict.offset_s
        if flaw == LOST and (holes := [each for each in self._holes if each[1] < end_s]):
            # The verdict is of the second after the hole.
            start_s, end_s, self._holes = holes[0][0], holes[-1][1], self._holes[len(holes) :]
        severity, speed = verdict.alarm.severity if verdict.alarm else None, verdict.speed
        moment = Moment(
            len(self.moments) + 1,
            start_s,
            end_s,
            verdict.status,
            severity,
            verdict.levels,
            speed.rpm if speed else None,
            verdict.limits,
            verdict.remaining_life,
            flaw or None,
        )
        self.moments.append(moment)
        if not last or last.status != verdict.status:
            self.changes.append((moment, verdict.reasons))
        self._last_fault = verdict if verdict.status == "sensor_fault" else self._last_fault
        # Of a series, what counts is how the machine last ran.
        least = (
            min(RANKS[self._chosen.status], RANKS["ok"] if self.is_series else RANKS["danger"]) if self._chosen else 0
        )
        if RANKS[verdict.status] >= least:
            self._chosen, self.chosen_moment = verdict, moment
            self.recent = result.recent or self.recent
            self.around_verdict = result.diagnosed or result.recent or self.around_verdict
        self.obstacle = result.obstacle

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
            self.own_levels = verdict.levels if len(self.changes) > 1 and verdict.levels.kurtosis else None
            verdict = replace(verdict, levels=levels.combine(running, self.machine.zones_mm_s))
        self._chosen = replace(verdict, reasons=[*(each for each in verdict.reasons if each != CLIPPING), *spans])

    def when(self, moment: Moment) -> str:
        """Says in words where a moment begins."""
        if not self.is_series:
            return describe_offset(moment.start_s)
        date = self.started and f"{self.started + timedelta(seconds=moment.start_s):%Y-%m-%d %H:%M}"
        return f"snapshot {moment.number:,} ({date or describe_offset(moment.start_s)})"

    def _untrusted_spans(self) -> list[str]:
        spans = []
        for flaw, group in groupby(self.moments, lambda moment: moment.flaw):
            first, last = (moments := list(group))[0], moments[-1]
            if not flaw:
                continue
            if last is self.moments[-1] and flaw != LOST:
                end = "the end"
            else:
                end = (
                    self.when(self.moments[last.number])
                    if self.is_series and last is not self.moments[-1]
                    else describe_offset(last.end_s)
                )
            spans.append(f"from {self.when(first)} to {end}, {flaw}")
        if len(spans) > MOST_LISTED_SPANS:
            hidden = len(spans) - MOST_LISTED_SPANS
            spans[MOST_LISTED_SPANS - 1 : -1] = [f"the signal cannot be trusted in {hidden:,} more place(s)"]
        return spans


@dataclass(frozen=True)
class Analysis:
    name: str
    file_name: str
    fingerprint: str
    """This tells recordings of one name apart, without giving their folders away."""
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
            for name, samples in zip(sensor.accelerations(block), block.signal.samples, strict=False):
                if name not in channels:
                    span_s = source.spans_s.get(name, source.span_s or 0)
                    channels[name] = _begin(block, sensor.profile.machine, span_s, source)
                channels[name].add_samples(samples, block)

        with dispatched(plant, opened.loop, None, listener=add_block) as results:
            for result in results:
                channels[result.verdict.channel].add_result(result)
    for channel in channels.values():
        channel.finish()
    # The report is for others, who have no use for the folders of this machine.
    notices = [notice.replace(str(device), device.resolve().name) for notice in opened.loop.notices]
    notices = [each for each in notices if all(each != channel.obstacle for channel in channels.values())]
    fingerprint = hashlib.sha256(os.fsencode(device.resolve())).hexdigest()[:16]
    return Analysis(sensor.profile.name, device.resolve().name, fingerprint, list(channels.values()), notices)


def _begin(block: Block, machine: MachineOptions, span_s: float, source: Source) -> ChannelAnalysis:
    signal, interval_s = block.signal, source.interval_s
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
        source.started,
    )
