import numpy as np
from stand_in_device import CUDARuntimeError, IllegalAccess, at, stream_at
from stand_in_device import synchronize_all as deviceSynchronize

__all__ = ["CUDARuntimeError", "deviceSynchronize", "memcpyAsync"]

memcpyHostToDevice, memcpyDeviceToHost, memcpyDeviceToDevice = 1, 2, 3
_KINDS = {(True, False): memcpyHostToDevice, (False, True): memcpyDeviceToHost, (False, False): memcpyDeviceToDevice}


def memcpyAsync(dst, src, size, kind, stream):
    (source, read), (target, written) = (at(address, (size,), np.uint8) for address in (src, dst))
    if _KINDS.get((source.is_pinned, target.is_pinned)) != kind:
        raise IllegalAccess("a copy has the wrong direction")
    stream_at(stream).enqueue(lambda: np.copyto(written, read), [source, target])
