"""The computer that edgebear runs on: its hardware, devices, packages and service."""
