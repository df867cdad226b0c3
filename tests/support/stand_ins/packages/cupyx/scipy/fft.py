import scipy.fft
from cupy._arrays import mirror

__getattr__ = mirror(scipy.fft)
