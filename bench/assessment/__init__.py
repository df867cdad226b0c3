"""Implements `edgebear assess`, which puts the monitor, with its defaults, to real and simulated machines."""
