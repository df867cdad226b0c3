"""Answers this question: is `bearing-net` small, is its confidence calibrated, and do its lower precisions decide as
FP32 does?
"""

from collections.abc import Iterator, Sequence

import numpy as np

from edgebear.bench.assessment.rigs import RigRecord
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.models import DIAGNOSING_MODEL
from edgebear.dsp.combs import PARTS, FaultOrders
from edgebear.health.diagnosis import LEAST_CONFIDENCE, name_damage
from edgebear.inference.bundle import PRECISIONS
from edgebear.inference.model import Model, load
from edgebear.inference.scoring_combs import LABELS, SteadySignal, score_signals
from edgebear.trainer.bearing_net.labelling import UNSURE, describe

MOST_BYTES, MOST_CHANGED = 200_000, 0.005
STREAM = 2  # of seeds, which neither training nor its test draws from
CALIBRATION_BINS = 10
DAMAGED = LABELS.index("damaged")


def on_bearing_net(records: Sequence[RigRecord], machines: int) -> Iterator[AssessmentRow]:
    models = {precision: load(DIAGNOSING_MODEL, "onnxruntime", precision) for precision in PRECISIONS}
    size = len(models["fp32"].bundle.graph("fp32"))
    target = f"{MOST_BYTES // 1000} KB or less"
    yield AssessmentRow(DIAGNOSING_MODEL, "Size in FP32", f"{size / 1000:.0f} KB", target, size <= MOST_BYTES)

    decisions, chances, labels = [], [], []
    for record in records:
        if record.bearing:
            samples, rate_hz = record.read()
            signal = SteadySignal([samples], rate_hz, record.rpm / 60, [FaultOrders.of(record.bearing)])
            decisions.append([_decision(model, signal) for model in models.values()])
    real = len(decisions)
    for number in range(machines):
        drawn, inputs, label = describe([0, number, STREAM])
        setting, outputs = drawn.setting, models["fp32"].runner.infer(inputs)
        signal = SteadySignal([drawn.samples], setting.rate_hz, setting.stated_hz, [FaultOrders.of(setting.bearing)])
        decisions.append([_decision(model, signal) for model in models.values()])
        chances += [outputs[part][0, DAMAGED] for part, each in zip(PARTS, label[0], strict=True) if each != UNSURE]
        labels += [each == DAMAGED for each in label[0] if each != UNSURE]

    for index, precision in enumerate(PRECISIONS[1:], 1):
        changed = float(np.mean([each[index] != each[0] for each in decisions]))
        yield AssessmentRow(
            f"{real} real and {machines:,} simulated signals",
            f"Decisions that {precision.upper()} changes",
            f"{changed:.2%}",
            f"{MOST_CHANGED:.1%} or less",
            changed <= MOST_CHANGED,
        )
    yield from _calibration(f"{machines:,} unseen simulated machines", np.array(chances), np.array(labels))


def _decision(model: Model, signal: SteadySignal) -> str | None:
    finding = name_damage(score_signals(model, [signal])[0].bearings[0], None, signal.shaft_hz)
    return finding.kind if finding else None


def _calibration(data: str, chances: np.ndarray, is_damaged: np.ndarray) -> Iterator[AssessmentRow]:
    bins = np.minimum(chances * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, chances - is_damaged)).sum() / len(chances)
    yield AssessmentRow(data, "Expected calibration error", f"{error:.1%}")
    if (named := chances >= LEAST_CONFIDENCE).any():
        yield AssessmentRow(data, "Mean confidence of the parts named", f"{chances[named].mean():.1%}")
        yield AssessmentRow(data, "Share of those that are damaged", f"{is_damaged[named].mean():.1%}")
