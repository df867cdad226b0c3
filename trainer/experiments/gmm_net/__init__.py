"""Wu and Chen, Sensors 23(4), 1922, 2023."""
