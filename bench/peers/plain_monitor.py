"""The whole monitor as a capable engineer would write it, for a steady machine whose speed and bearing are known.

Its signal processing and its window models' networks are its own. It borrows edgebear's `Channel`, which holds the
schedule of looks and the state machine, and the scoring of combs, for which no library has a counterpart.
"""

import time
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import groupby
from typing import Any

import numpy as np

from edgebear.arrays import Floats
from edgebear.bench import peers
from edgebear.bench.peers import plain_signal
from edgebear.bench.subjects import Subject
from edgebear.config.plant import Plant, Sensor
from edgebear.dsp.combs import SEARCHED_HARMONICS, FaultOrders
from edgebear.dsp.libraries import to_host
from edgebear.health.evidence import Diagnosis
from edgebear.inference.model import Model
from edgebear.inference.scoring_combs import LOWEST_IMPACT_ORDER, ScoredSignal, score_spectra
from edgebear.recording import Block, Recording
from edgebear.runtime.channel import Reading, Turn
from edgebear.runtime.diagnosing import Stretch, diagnosis_of_stretch
from edgebear.runtime.inferring import Prediction, declined
from edgebear.runtime.pipeline import Work, utc_now
from edgebear.runtime.sensor import SensorMonitor
from edgebear.runtime.setup import SensorProfile, Setup, load_models
from edgebear.runtime.steadying import steady
from edgebear.storage.database import LIMIT_BYTES, Database
from edgebear.verdict import Verdict

GPU_CHANNELS = 32  # at once, as one channel at a time would leave a GPU idle


class PlainMonitor:
    """`peer` is `scipy+onnxruntime`, which goes channel by channel, or `cupy+torch`. It stores nothing."""

    def __init__(self, peer: str, rate_hz: int, threads: int, **machine: Any) -> None:
        entry, sensor = peers.PEERS[peer], Sensor("monitor", rate=rate_hz, **machine)
        self._peer, self._rate_hz, self._group = peer, rate_hz, GPU_CHANNELS if entry.on_gpu else 1
        self._xp = import_module("cupy" if entry.on_gpu else "numpy")
        self._signal = import_module("cupyx.scipy.signal" if entry.on_gpu else "scipy.signal")
        setup, plant = Setup.of(sensor), Plant([sensor], backend="auto" if entry.on_gpu else "onnxruntime")
        profile = SensorProfile(setup.name, setup.name, setup.machine, load_models(plant, [setup])[0], False)
        self._networks = {
            model: peers.create(peer, Subject(model.bundle), entry.precisions[0], threads) for model in profile.models
        }
        self._database, self._diagnosing_model = Database(None, LIMIT_BYTES), profile.diagnosing_model
        self._sensor = SensorMonitor(profile, self._database)

    def push(self, samples_g: Floats) -> list[Verdict]:
        """Takes one second of each channel."""
        names = tuple(str(row + 1) for row in range(len(samples_g)))
        work, size = self._sensor.take(Block(Recording(samples_g, self._rate_hz, names))), self._group
        return [verdict for first in range(0, len(work), size) for verdict in self._judge(work[first : first + size])]

    def close(self) -> None:
        self._database.close()

    def _judge(self, work: Sequence[Work]) -> Iterator[Verdict]:
        channels = [channel for channel, _, _ in work]
        measured = plain_signal.measure(self._stack([each for _, _, each in work]), self._rate_hz, channels[0].octaves)
        prepared = (
            channel.prepare(frame, samples, measured[row]) for row, (channel, frame, samples) in enumerate(work)
        )
        readings = {row: reading for row, reading in enumerate(prepared) if reading}
        start_s = time.perf_counter()
        predictions = {model.name: dict(self._predict(model, readings)) for model in self._networks}
        turn = Turn(utc_now(), self._peer, round(1000 * (time.perf_counter() - start_s), 3), {}, None)
        due = [(row, each.stretch) for row, each in readings.items() if each.stretch and channels[row].wants_look(each)]
        diagnoses: dict[int, Diagnosis] = {}
        for _, alike in groupby(due, lambda pair: len(pair[1].excerpt.pieces)):
            rows, stretches = zip(*alike, strict=True)
            diagnoses.update(zip(rows, self._diagnose(stretches), strict=True))
        for row, reading in readings.items():
            own = {name: by_row[row] for name, by_row in predictions.items() if row in by_row}
            yield channels[row].conclude(reading, own, diagnoses.get(row), turn).verdict

    def _predict(self, model: Model, readings: dict[int, Reading]) -> Iterator[tuple[int, Prediction]]:
        ends = {row: each.windows[model.name].samples for row, each in readings.items() if model.name in each.windows}
        if not ends:
            return
        windows_g = plain_signal.cut_windows(
            self._stack(list(ends.values())), self._rate_hz, model.rate_hz, model.window_samples, self._signal
        )
        outputs = self._networks[model].run(windows_g)
        signatures_db = plain_signal.signatures_db(windows_g, model.bundle.features)
        for index, (row, signature_db) in enumerate(zip(ends, signatures_db, strict=True)):
            answer = declined(model) | {"familiar": model.likeness.distance(signature_db) <= 1}
            for head in model.heads if answer["familiar"] else ():
                output = outputs[head.name][index]
                answer[head.name] = head.labels[output.argmax()] if head.labels else float(output)
            yield row, Prediction(answer, None, signature_db)

    def _diagnose(self, stretches: Sequence[Stretch]) -> list[Diagnosis]:
        machine, model = stretches[0].machine, self._diagnosing_model
        steadied = [steady(each.excerpt, each.motions, machine) for each in stretches]
        bearing, stated_hz = FaultOrders.mounted(machine.bearings[0]), (machine.rpm or 0) / 60
        shafts_hz = [each.motion.shaft_hz or stated_hz for each in steadied]
        slices = 2 ** int(np.log2(self._rate_hz / 4 / ((SEARCHED_HARMONICS + 0.3) * bearing.bpfi * stated_hz)))
        with model.runner.on_device():
            samples = self._stack([np.concatenate(each.pieces) for each in steadied])
            spectra = plain_signal.PlainDemodulation(self._rate_hz, slices)(samples)
            depths = to_host(spectra.deepest_lines([LOWEST_IMPACT_ORDER * each for each in shafts_hz])).tolist()
            combs = score_spectra(model, spectra, range(len(stretches)), shafts_hz, [bearing] * len(stretches))
        return [
            diagnosis_of_stretch(stretch, each, ScoredSignal([own], depth))
            for stretch, each, own, depth in zip(stretches, steadied, combs, depths, strict=True)
        ]

    def _stack(self, rows: Sequence[Floats]) -> Any:
        return self._xp.asarray(rows[0][None] if len(rows) == 1 else np.stack(rows))
