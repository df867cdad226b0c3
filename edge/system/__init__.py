"""Deals with the computer that edgebear runs on: its hardware, devices, packages and service."""
