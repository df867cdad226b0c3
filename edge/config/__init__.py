"""Holds the settings of sensors, machines and outputs, their TOML file, and secrets."""
