"""Reads from a graph's input which window and features it takes."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import onnx
from onnx import TensorProto

from edgebear.dsp.features import Features, Mdfvi, Raw, Spectra, Spectrogram, Standardised, mdfvi, raw, spectra
from edgebear.errors import EdgebearError
from edgebear.export.importing.shapes import Shape

FEATURES = ("raw", "standardised", "spectra", "spectrogram", "mdfvi")


@dataclass(frozen=True)
class NetworkInput:
    name: str
    shape: Shape
    """A free batch axis has the size 1 here."""
    batch: int
    features: Features


def read_input(graph: onnx.GraphProto, features: str | Features | None, window: int | None) -> NetworkInput:
    weights = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    if len(inputs) != 1:
        names = ", ".join(repr(each.name) for each in inputs)
        raise EdgebearError(f"The network has {len(inputs)} inputs ({names}). Export it with one, for the signal.")
    name, tensor = inputs[0].name, inputs[0].type.tensor_type
    if tensor.elem_type != TensorProto.FLOAT:
        kind = TensorProto.DataType.Name(tensor.elem_type).lower()
        raise EdgebearError(f"The network takes {kind} values. Export it in FP32: edgebear makes the other precisions.")

    sizes = [max(each.dim_value, 0) for each in tensor.shape.dim]  # 0 where it is free
    first = int(len(sizes) > 1)  # a lone axis is not a batch
    if 0 in sizes[first:] and not window and isinstance(features, str | None):
        raise EdgebearError("The network takes windows of any length. Give the one it was trained on, with --window.")
    if isinstance(features, str):
        features = features.lower().replace("standardized", "standardised")
        if features not in FEATURES:
            raise EdgebearError(f"Unknown features {features!r}. Choose from {', '.join(FEATURES)}.")
    elif features and 0 in sizes[first:]:
        window = window or features.shape[-1]
    batch = (sizes[0] or 1) if first else 1
    one = tuple(
        size or (window or 1 if index == _last_free(sizes[first:]) else 1) for index, size in enumerate(sizes[first:])
    )
    found = _match(one, features, window)
    if window not in (None, found.window_samples) and isinstance(features, str | None):
        raise EdgebearError(f"The network takes windows of {found.window_samples:,} samples. Leave out --window.")
    return NetworkInput(name, (batch,) * first + one, batch, found)


def _last_free(sizes: list[int]) -> int:
    return len(sizes) - 1 - sizes[::-1].index(0)


def _match(shape: Shape, wanted: str | Features | None, window: int | None) -> Features:
    offered = _candidates(shape, window) if isinstance(wanted, str | None) else [("", wanted)]
    fitting = {name: each for name, each in offered if _squeezed(each.shape) == _squeezed(shape)}
    if wanted is None and "raw" in fitting:
        del fitting["standardised"]  # the graph cannot tell them apart, and plain samples are the default
    elif isinstance(wanted, str):
        fitting = {name: each for name, each in fitting.items() if name == wanted}
    if len(fitting) > 1:
        raise EdgebearError(f"The network's input could be {' or '.join(fitting)}. Say which with --features.")
    # An image of folded samples, or three axes of a sensor, can have a spectrogram's shape by chance.
    if not fitting or (wanted is None and "raw" not in fitting):
        could_be = (
            f"If it takes edgebear's {next(iter(fitting))}, say so with --features. Otherwise it" if fitting else "It"
        )
        raise EdgebearError(
            f"The network takes {list(shape)} values for each window, which does not fit {wanted or 'raw'} features. "
            f"{could_be} must take {raw.FEWEST_SAMPLES} to {raw.MOST_SAMPLES:,} samples of one channel, as "
            "[batch, samples] or [batch, 1, samples], or the shape of the --features that it was trained on."
        )
    return next(iter(fitting.values()))


def _candidates(shape: Shape, window: int | None) -> Iterator[tuple[str, Features]]:
    with suppress(ValueError):
        yield from (("raw", Raw(math.prod(shape))), ("standardised", Standardised(math.prod(shape))))
    yield from (("spectra", Spectra().within(length)) for length in spectra.LENGTHS)
    yield from (("mdfvi", Mdfvi(side)) for side in mdfvi.SIDES)
    with suppress(ValueError):
        *planes, frames, bins = _squeezed(shape)
        yield "spectrogram", Spectrogram(window or Spectrogram.window_samples, frames, bins, colour=bool(planes))


def _squeezed(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)
