"""Implements `edgebear analyze`, which replays a recording as `run` would, and sums it up for people."""
