"""Keeps the state folder: its database and migrations, the history, and waveforms."""
