import scipy.ndimage
from cupy._arrays import mirror

__getattr__ = mirror(scipy.ndimage)
