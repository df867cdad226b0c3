"""What `edgebear analyze` does: replays a recording as `run` would, and sums it up for people."""
