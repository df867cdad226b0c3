"""The pipeline from samples to verdicts, and the public `Monitor`."""
