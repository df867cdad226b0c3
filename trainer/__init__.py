"""Labels and splits, networks, training and evaluation."""
