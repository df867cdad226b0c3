"""Defines one row of the benchmark: a model, on one of our back ends or on a peer, in one precision."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgebear.arrays import Floats, Outputs
from edgebear.bench import peers
from edgebear.bench.subjects import Subject
from edgebear.dsp.features import Features
from edgebear.dsp.features.base import writer_of
from edgebear.inference.model import Model
from edgebear.inference.selfcheck import check_backend


@dataclass(frozen=True)
class Running:
    subject: Subject
    description: str
    predict: Callable[[Floats], Outputs]
    features_alone: Callable[[Floats], Callable[[], object]]


@dataclass(frozen=True)
class Entrant:
    model: str
    """This is a rival's name, or what `--model` takes."""
    runner: str
    precision: str
    threads: int

    @property
    def is_peer(self) -> bool:
        return self.runner in peers.PEERS

    @property
    def on_gpu(self) -> bool:
        return peers.runs_on_gpu(self.runner)

    def start(self) -> Running:
        """A peer must give the bundle's answers, just as a back end must."""
        subject = Subject.open(self.model)
        if self.is_peer:
            peer = peers.create(self.runner, subject, self.precision, self.threads)
            if not subject.rival:
                check_backend(peer.run, self.runner, subject.bundle, self.precision)
            return Running(subject, peer.description, peer.run, peer.features_alone)
        model = Model(subject.bundle, self.runner, self.precision, self.threads)
        features_alone = partial(_cuda_features if self.on_gpu else _cpu_features, subject.bundle.features)
        return Running(subject, model.runner.description, model.predict, features_alone)

    def first_calls(self) -> Callable[[], object]:
        running = self.start()
        return partial(running.predict, running.subject.windows(1))


def _cpu_features(features: Features, windows_g: Floats) -> Callable[[], object]:
    return partial(writer_of(features, np.empty((len(windows_g), *features.shape), np.float32)), windows_g)


def _cuda_features(features: Features, windows_g: Floats) -> Callable[[], object]:
    import cupy

    from edgebear.dsp.features.cuda import CudaFeatures

    on_device, result = cupy.asarray(windows_g), cupy.empty((len(windows_g), *features.shape), "float32")
    if not features.kernel:
        return lambda: (features(on_device), cupy.cuda.get_current_stream().synchronize())
    kernel, stream = CudaFeatures(features), cupy.cuda.Stream()

    def call() -> None:
        kernel.enqueue(on_device.data.ptr, result, stream)
        stream.synchronize()

    return call
