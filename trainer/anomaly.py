"""Defines a model of a healthy machine, which scores how far a window departs from it. Nothing here imports torch.

It pools the `spectra` features into bands and measures each in units of its healthy scatter. The few directions in
which healthy windows vary together, as with speed and load, are shrunk to that size too, as in probabilistic PCA.
"""

import numpy as np
import scipy.linalg

from edgebear.arrays import Floats
from edgebear.export import graphs
from edgebear.export.bundling import Contents, assemble, levels_of
from edgebear.inference.backends.onnxruntime_cpu import GraphRunner
from edgebear.inference.bundle import INPUT_NAME, LIKENESS, PRECISIONS, graph_file
from edgebear.inference.manifest import (
    ANOMALY,
    Head,
    Manifest,
    Part,
    Threshold,
    Training,
    build_features,
    describe_features,
)
from edgebear.trainer.evidence import evidence_from_split, likeness_of
from edgebear.trainer.jobs import Job

HEAD = Head("anomaly_score", thresholds=[Threshold("warning", 1.0)], is_anomaly_score=True)
LOW_BINS = 64  # these stay apart, as the shaft's first orders are narrow lines among them
BAND_BINS = 16
MOST_DIRECTIONS, WINDOWS_PER_DIRECTION = 16, 4
LEAST_SCATTER = 0.05  # nepers: a band that is steadier than this in one recording will not be so on another day
USUAL_SHARE, MARGIN = 0.99, 1.25
CHUNK_WINDOWS = 256


def limit_for(healthy_scores: Floats, power: int = 1) -> float:
    """Returns the limit for a score that grows as this power of the error, from held-out healthy windows."""
    return float(np.quantile(healthy_scores, USUAL_SHARE) * MARGIN**power)


def train(name: str, job: Job, healthy: list[str]) -> Contents:
    """Fits the training windows, and scales the score so that the validation windows put its limit at 1."""
    split, features = job.split, build_features(describe_features(job.design.features))
    windows_g = split.training.windows_g
    chunks = np.array_split(windows_g, -(-len(windows_g) // CHUNK_WINDOWS))
    bands = np.concatenate([_bands(features(chunk)) for chunk in chunks])
    separate = len(set(zip(split.training.recordings, split.training.starts // features.window_samples, strict=True)))
    count = min(max(separate // WINDOWS_PER_DIRECTION, 1), MOST_DIRECTIONS)

    centre = bands.mean(axis=0)
    bands -= centre
    # What the first fit leaves over is each band's own scatter, without that of the changes in speed and load.
    directions, _ = _directions(bands, count)
    scatter = np.maximum((bands - bands @ directions.T @ directions).std(axis=0), LEAST_SCATTER)
    directions, deviations = _directions(bands / scatter, count)
    shrunk = np.asarray(directions * (1 - 1 / np.maximum(deviations, 1))[:, None], np.float32)

    def graph(limit: float) -> bytes:
        return _graph(features.shape[0], centre, scatter, directions, shrunk, limit)

    limit = limit_for(GraphRunner(graph(1), features).run(split.validation.windows_g)[HEAD.name])
    design, levels = job.design, levels_of(windows_g)
    manifest = Manifest(
        name=name,
        architecture=Part(ANOMALY, {"directions": count, "bands": len(centre)}),
        parameters=2 * (centre.size + directions.size),
        rate_hz=job.rate_hz,
        window_samples=features.window_samples,
        features=describe_features(features),
        heads=[HEAD],
        training=Training(
            design.data_set, design.protocol, job.seed, {"healthy": healthy}, len(bands), levels, job.seen
        ),
    )
    likeness = likeness_of(split.training, split.validation, features)
    files = {LIKENESS: likeness.to_bytes(), graph_file("fp32"): graph(limit)}
    return assemble(manifest, features, files, evidence_from_split(split, manifest.training), PRECISIONS)


def _bands(spectra: Floats) -> Floats:
    return np.hstack([spectra[:, :LOW_BINS], spectra.reshape(len(spectra), -1, BAND_BINS).mean(axis=2)])


def _directions(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Returns the principal directions, one in each row, and the standard deviation along each."""
    size = centred.shape[1]
    variances, vectors = scipy.linalg.eigh(centred.T @ centred / len(centred), subset_by_index=(size - count, size - 1))
    return np.ascontiguousarray(vectors.T), np.sqrt(np.maximum(variances, 0))


def _graph(size: int, centre: Floats, scatter: Floats, directions: Floats, shrunk: Floats, limit: float) -> bytes:
    graph = graphs.GraphBuilder("anomaly/")
    pooled = graph.add(
        "ReduceMean", graph.add("Reshape", INPUT_NAME, [-1, size // BAND_BINS, BAND_BINS]), [2], keepdims=0
    )
    bands = graph.add("Concat", graph.add("Slice", INPUT_NAME, [0], [LOW_BINS], [1]), pooled, axis=1)
    scaled = graph.add("Mul", graph.add("Sub", bands, centre), 1 / scatter)
    usual = graph.add("Gemm", graph.add("Gemm", scaled, directions, transB=1), shrunk)
    graph.prefix = graphs.ANSWER
    # The fourth power lets one line that has grown count among hundreds of bands that have not.
    error = graph.add("Sub", scaled, usual)
    squares = graph.add("Mul", error, error)
    mean = graph.add("ReduceMean", graph.add("Mul", squares, squares), [1], keepdims=0)
    graph.add("Div", graph.add("Sqrt", graph.add("Sqrt", mean)), float(limit), output=HEAD.name)
    return graph.finish([size], [HEAD])
