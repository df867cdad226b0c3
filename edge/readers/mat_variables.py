"""Loads a MAT file as plain arrays. A struct's field is named `a.b`, and that of a struct array `a.2.b`."""

import math
import os
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

from edgebear.readers import formats
from edgebear.readers.file import InputFile
from edgebear.readers.table import refuse_too_many_values

HDF5_VERSION, HEADER_BYTES, COMPRESSED = 2, 128, 15
DEEPEST = 16


def load(file: InputFile) -> dict[str, NDArray[Any]]:
    with file.path.open("rb") as stream:
        version = scipy.io.matlab.matfile_version(stream)[0]
        if version == HDF5_VERSION:
            return _load_hdf5(file)
        if version:
            formats.require_within_limit(file, formats.FORMATS[".mat"], _unpacked_bytes(file), is_unpacked=True)
        refuse_too_many_values(file, sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(stream)))
        variables = scipy.io.loadmat(stream, simplify_cells=True)
    return {key: each for name, value in variables.items() if name[:2] != "__" for key, each in _flattened(name, value)}


def _flattened(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.ravel())
    if isinstance(value, list) and not all(isinstance(each, str) for each in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for field, each in value.items():
            yield from _flattened(f"{name}.{field}", each)
    else:
        yield name, np.asarray(value)


def _unpacked_bytes(file: InputFile) -> int:
    """SciPy tells nothing of what a struct holds, but each variable begins with its size."""
    tag, at, total = struct.Struct("<II" if file.head[126:128] == b"IM" else ">II"), HEADER_BYTES, 0
    with file.path.open("rb") as stream:
        while len(start := os.pread(stream.fileno(), 512, at)) > tag.size:
            kind, size = tag.unpack_from(start)
            inner = zlib.decompressobj().decompress(start[tag.size :], tag.size) if kind == COMPRESSED else start
            at, total = at + tag.size + size, total + tag.unpack_from(inner)[1]
    return total


def _load_hdf5(file: InputFile) -> dict[str, NDArray[Any]]:
    import h5py  # only for what MATLAB saves with -v7.3

    def datasets(name: str, node: Any) -> Iterator[tuple[str, Any]]:
        if name.count(".") > DEEPEST:
            return
        if isinstance(node, h5py.Group):
            for field, each in node.items():
                yield from datasets(f"{name}.{field}", each)
        elif h5py.check_ref_dtype(node.dtype):  # a cell array, or one field of a struct array
            parent, _, field = name.rpartition(".")
            for number, reference in enumerate(node[()].ravel(), 1):
                is_cell = "MATLAB_class" in node.attrs
                yield from datasets(f"{name}.{number}" if is_cell else f"{parent}.{number}.{field}", stored[reference])
        elif not node.attrs.get("MATLAB_empty"):
            yield name, node

    with h5py.File(file.path) as stored:
        found = dict(pair for name, node in stored.items() if name[0] != "#" for pair in datasets(name, node))
        refuse_too_many_values(file, sum(each.size or 0 for each in found.values()))
        return {
            name: np.asarray(
                "".join(map(chr, each[()].ravel())) if each.attrs.get("MATLAB_class") == b"char" else each[()]
            )
            for name, each in found.items()
        }
