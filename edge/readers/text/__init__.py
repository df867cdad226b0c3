"""Reads delimited text, such as CSV files."""
