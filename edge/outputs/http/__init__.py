"""Holds the HTTP side: verdicts, predictions, health, metrics and the status page."""
