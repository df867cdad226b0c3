"""Hasan, Islam and Kim, Sensors 22(1), 56, 2022."""
