"""Serves each channel to a PLC or to SCADA, read-only."""
