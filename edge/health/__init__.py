"""Judges a machine by physics and by its own past, with no network and no I/O."""
