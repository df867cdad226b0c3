"""Judges a machine from evidence and from its own past. It does no I/O and reads no clock."""
