"""Cuts the user's own recordings into labelled windows. Nothing here imports torch."""

CLASSES, RUNS = "own recordings", "own runs"  # in a manifest, in place of a public data set's name
BY_RECORDING, IN_TIME = PROTOCOLS = ("recording", "time")
