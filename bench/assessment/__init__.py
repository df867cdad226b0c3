"""What `edgebear assess` does: puts the monitor, with its defaults, to real and simulated machines."""
