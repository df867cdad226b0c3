"""Delimited text, such as CSV files."""
