"""Does each shipped model know its own signals, and decline all others?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgebear import readers
from edgebear.arrays import Floats
from edgebear.bench.assessment.rows import AssessmentRow
from edgebear.config.models import shipped_models
from edgebear.dsp.resampling import resample
from edgebear.errors import EdgebearError
from edgebear.inference.model import Model, load
from edgebear.trainer.datasets import DATA_SETS, pronostia
from edgebear.trainer.designs import published_split

LEAST_OWN, MOST_FOREIGN = 0.95, 0.05
WINDOWS = 120  # of each kind of signal
SNAPSHOTS_JOINED = 15  # to fill the longest window


def on_shipped(folder: Path | None) -> Iterator[AssessmentRow]:
    rigs = {name: list(_rig(name, folder)) for name in ("cwru", "pronostia", "uestc")}
    for model in (load(name, "onnxruntime") for name in shipped_models()):
        if not model.checks_novelty:
            continue
        manifest = model.bundle.manifest
        own = model.familiar(published_split(manifest, folder).test.windows_g).mean()
        # Each rig is given the model's rate, though `run` would decline a slower sensor without a look.
        others = [
            [resample(samples_g, rate_hz, model.rate_hz)[-model.window_samples :] for samples_g, rate_hz in signals]
            for name, signals in rigs.items()
            if signals and name != manifest.training.data_set
        ]
        foreign = [max(model.familiar(each).mean() for each in others), *_of_made_signals(model)]
        yield AssessmentRow(
            f"Familiarity, {model.name}",
            "Own test windows; other rigs; white noise; tones",
            "; ".join(f"{share:.1%}" for share in (own, *foreign)),
            f"{LEAST_OWN:.0%} or more; {MOST_FOREIGN:.0%} or less",
            bool(own >= LEAST_OWN and max(foreign) <= MOST_FOREIGN),
        )


def _rig(name: str, folder: Path | None) -> Iterator[tuple[Floats, float]]:
    """Stretches from all through a data set, each with its rate. UESTC may be absent."""
    data_set = DATA_SETS[name]
    try:
        place = data_set.locate(folder)
    except EdgebearError:
        return
    if name == "pronostia":
        snapshots_g = np.concatenate([pronostia.read_bearing(place, each) for each in pronostia.whole_runs(place)])
        for first in np.linspace(0, len(snapshots_g) - SNAPSHOTS_JOINED, WINDOWS, dtype=int):
            yield snapshots_g[first : first + SNAPSHOTS_JOINED].ravel(), data_set.rate_hz
        return
    for recording in map(readers.read, sorted(min(place.rglob(data_set.landmark)).parent.glob(data_set.files))):
        length = round(2 * recording.rate_hz)
        for first in range(0, recording.samples.shape[1] - length, 2 * length):
            yield recording.samples[0, first : first + length], recording.rate_hz


def _of_made_signals(model: Model) -> list[float]:
    """The signals have levels from a quiet machine's to a failed one's."""
    random, levels_g = np.random.default_rng(0), np.geomspace(0.01, 10, WINDOWS)[:, None]
    noise_g = levels_g * random.standard_normal((WINDOWS, model.window_samples))
    tones_g = levels_g * np.sin(random.uniform(0.005, np.pi, (WINDOWS, 1)) * np.arange(model.window_samples))
    return [float(model.familiar(each).mean()) for each in (noise_g, tones_g)]
