"""Gives the stand-in driver to each Python that has this folder on its PYTHONPATH."""

import ctypes

import stand_in_driver

ctypes.CDLL = stand_in_driver.Library
