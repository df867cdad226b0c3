"""Device arrays. NumPy does the arithmetic: once now, to learn the result's shape, and again when the stream runs."""

import operator
from functools import partial

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from stand_in_device import Allocation, current_stream

# Their results' sizes depend on the values, so the host waits for the GPU.
WAITING = {"nonzero", "flatnonzero", "argwhere", "unique", "bincount", "compress", "extract", "histogram"}
# CuPy gives these to cuBLAS, which it refuses in a capture, or to Thrust, which may wait for the stream.
UNCAPTURABLE = {"dot", "matmul", "einsum", "tensordot", "inner", "vdot"}
UNCAPTURABLE |= {"sort", "argsort", "partition", "argpartition", "median", "percentile", "quantile"}
IN_PLACE = {"copyto", "put", "fill", "setitem"}
UPLOADING = {"getitem", "setitem", "take"}  # these alone take a host array, and copy it over
MISSING_KEYWORDS = {"workers", "where", "initial"}
# CuPy 13.6, which JetPack 6 gets, lacks these of NumPy's names.
MISSING_NAMES = {
    "block",
    "errstate",
    "geomspace",
    "insert",
    "nanpercentile",
    "nanquantile",
    "put_along_axis",
    "spacing",
}
METHODS = "all any argmax argmin argsort astype clip conj copy cumsum dot fill flatten max mean min prod ravel repeat"
METHODS += " reshape round squeeze std sum swapaxes take transpose var view"


class Memory:
    """It owns an allocation. An array and its views share one."""

    def __init__(self, size):
        self.allocation = Allocation(size)
        self.allocation.give_to(self)


class MemoryPointer:
    def __init__(self, mem, ptr):
        self.mem, self.ptr = mem, ptr


class ndarray(NDArrayOperatorsMixin):
    def __init__(self, shape, dtype=float):
        self._memory = Memory(int(np.prod(shape)) * np.dtype(dtype).itemsize)
        self._values = self._memory.allocation.content.view(dtype).reshape(shape)

    def _view(self, values):
        view = object.__new__(ndarray)
        view._memory, view._values = self._memory, values
        return view

    @property
    def data(self):
        allocation = self._memory.allocation
        offset = self._values.ctypes.data - allocation.content.ctypes.data
        return MemoryPointer(self._memory, allocation.address + offset)

    def __getattr__(self, name):
        if name in ("shape", "dtype", "ndim", "size", "nbytes", "itemsize", "strides", "flags"):
            return getattr(self._values, name)
        if name in ("T", "real", "imag"):
            return call(name, operator.attrgetter(name), self)
        if name in METHODS.split():
            return partial(call, name, getattr(np.ndarray, name), self)
        raise AttributeError(f"the stand-in's arrays have no {name!r}")

    def sort(self, axis=-1):
        self[...] = call("sort", np.sort, self, axis)

    def get(self, stream=None):
        (stream or current_stream()).synchronize()
        return self._values.copy()

    def set(self, arr, stream=None):
        if (arr.shape, arr.dtype) != (self.shape, self.dtype):
            raise ValueError(f"cannot set {self.dtype}{self.shape} from {arr.dtype}{arr.shape}")
        stream = stream or current_stream()
        stream.refuse_in_capture("a copy from pageable memory")
        stream.enqueue(partial(np.copyto, self._values, arr.copy()), [self._memory.allocation])

    def item(self):
        return self.get().item()

    def tolist(self):
        return self.get().tolist()

    def __bool__(self):
        return bool(self.get())

    def __float__(self):
        return float(self.item())

    def __int__(self):
        return int(self.item())

    def __len__(self):
        return len(self._values)

    def __getitem__(self, index):
        return call("getitem", _index, self, index)

    def __setitem__(self, index, value):
        call("setitem", operator.setitem, self, index, value)

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use `.get()`.")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return call(ufunc.__name__, getattr(ufunc, method), *inputs, **options)

    def __array_function__(self, function, types, arguments, options):
        return call(function.__name__, function, *arguments, **options)


def _index(values, index):
    """One element is a view too, as it is in CuPy."""
    parts = index if isinstance(index, tuple) else (index,)
    return values[parts if any(part is ... for part in parts) else (*parts, ...)]


def upload(values):
    array = ndarray(values.shape, values.dtype)
    array.set(values)
    return array


def _unwrap(item, name, arrays):
    """Returns the values behind each device array in `item`, and adds those arrays to the list."""
    if isinstance(item, np.ndarray):
        if name not in UPLOADING:
            raise TypeError(f"Unsupported type {type(item)} in {name}")
        item = upload(item)
    if isinstance(item, ndarray):
        arrays.append(item)
        return item._values
    return type(item)(_unwrap(each, name, arrays) for each in item) if type(item) in (list, tuple) else item


def call(name, function, /, *arguments, **options):
    """Does for device arrays, on the current stream, what `function` does for NumPy's."""
    if missing := set(options) & (MISSING_KEYWORDS | ({"mode"} if name == "take" else set())):
        raise TypeError(f"CuPy's {name} has no keyword {missing.pop()!r}")
    stream, arrays, out = current_stream(), [], options.pop("out", None)
    inputs = _unwrap(arguments, name, arrays)
    options = {key: _unwrap(value, name, arrays) for key, value in options.items()}
    if name in UNCAPTURABLE:
        stream.refuse_in_capture(name)
    if name in WAITING or (name == "getitem" and any(each.dtype == bool for each in arrays[1:])):
        stream.synchronize()
    compute, allocations = partial(function, *inputs, **options), [each._memory.allocation for each in arrays]
    if name in IN_PLACE:
        return stream.enqueue(compute, allocations)
    with np.errstate(all="ignore"):
        draft = compute()
    if not isinstance(draft, np.ndarray | np.generic | tuple | list):
        return draft
    is_several = isinstance(draft, tuple | list)
    drafts = draft if is_several else [draft]
    if out is None:
        bases = [next((each for each in arrays if np.may_share_memory(each._values, part)), None) for part in drafts]
        if all(base is not None for base in bases):
            views = [
                base if base._values is part else base._view(part) for base, part in zip(bases, drafts, strict=True)
            ]
            return views if is_several else views[0]
        results = [ndarray(np.shape(part), np.asarray(part).dtype) for part in drafts]
    else:
        results = list(out) if isinstance(out, tuple) else [out]
        np.broadcast_to(draft, results[0].shape)  # raises now if the shapes do not fit
    targets = [each._values for each in results]

    def work():
        for target, part in zip(targets, compute() if is_several else [compute()], strict=True):
            np.copyto(target, part)

    stream.enqueue(work, allocations + [each._memory.allocation for each in results])
    return tuple(results) if is_several else results[0]


def mirror(module):
    """Returns a module's `__getattr__`, which offers the functions of a NumPy or SciPy module for device arrays."""

    def find(name):
        if name.startswith("_") or name in MISSING_NAMES:
            raise AttributeError(name)
        found = getattr(module, name)
        if isinstance(found, type(np)):
            mirrored = type(np)(name)
            mirrored.__getattr__ = mirror(found)
            return mirrored
        return partial(call, name, found) if callable(found) and not isinstance(found, type) else found

    return find
