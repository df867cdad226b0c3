"""Measures latency, memory, size and power, beside what a capable engineer would write instead."""
