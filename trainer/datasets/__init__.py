"""Holds the public data sets, with their labels and splits. Nothing here imports torch."""

from edgebear.trainer.datasets.base import DataSet
from edgebear.trainer.datasets.cwru import CWRU
from edgebear.trainer.datasets.machines import MACHINES
from edgebear.trainer.datasets.pronostia import PRONOSTIA
from edgebear.trainer.datasets.simulated import SIMULATED
from edgebear.trainer.datasets.uestc import UESTC

__all__ = ["DATA_SETS", "DataSet"]

DATA_SETS = {data_set.name: data_set for data_set in (CWRU, PRONOSTIA, UESTC, MACHINES, *SIMULATED.values())}
