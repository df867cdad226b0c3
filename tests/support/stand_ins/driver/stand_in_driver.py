"""An Orin's `libcuda.so.1`, behind real C function pointers. $STAND_IN_MULTIPROCESSORS is its power mode."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, c_int, c_void_p

INVALID_VALUE = 1


def multiprocessors():
    return int(os.environ.get("STAND_IN_MULTIPROCESSORS", "8"))


def _put_number(target, number):
    target[0] = number
    return 0


def _put_text(target, size, text):
    ctypes.memmove(target, text + b"\0", min(size, len(text) + 1))
    return 0


def _attribute(target, attribute, device):
    known = {16: multiprocessors(), 75: 8, 76: 7}
    return _put_number(target, known[attribute]) if attribute in known else INVALID_VALUE


_NUMBER, _TEXT = POINTER(c_int), CFUNCTYPE(c_int, c_void_p, c_int, c_int)
FUNCTIONS = {
    "cuInit": CFUNCTYPE(c_int, c_int)(lambda flags: 0),
    "cuDriverGetVersion": CFUNCTYPE(c_int, _NUMBER)(lambda target: _put_number(target, 12060)),
    "cuDeviceGet": CFUNCTYPE(c_int, _NUMBER, c_int)(_put_number),
    "cuDeviceGetAttribute": CFUNCTYPE(c_int, _NUMBER, c_int, c_int)(_attribute),
    "cuDeviceGetName": _TEXT(lambda target, size, device: _put_text(target, size, b"Orin")),
    "cuDeviceGetPCIBusId": _TEXT(lambda target, size, device: _put_text(target, size, b"0000:00:00.0")),
}


class Library(ctypes.CDLL):
    """Takes the place of `ctypes.CDLL`, and loads every other library as that does."""

    def __init__(self, name, *arguments, **options):
        is_driver = name == "libcuda.so.1"
        super().__init__(None if is_driver else name, *arguments, **options)
        if is_driver:
            vars(self).update(FUNCTIONS)
