"""Holds the commands: each parses, calls the library and shows the result. Imports are late, to keep `--help` quick."""
