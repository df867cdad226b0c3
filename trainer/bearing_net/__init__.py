"""Makes `bearing-net` from simulated machines alone."""
