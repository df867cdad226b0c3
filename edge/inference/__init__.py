"""Bundles, models, the back ends that run them, their self-check, and novelty."""
