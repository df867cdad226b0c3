"""Stands in for the parts of SciPy that CuPy has."""
