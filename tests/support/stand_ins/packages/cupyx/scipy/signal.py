import scipy.signal
from cupy._arrays import mirror

__getattr__ = mirror(scipy.signal)
