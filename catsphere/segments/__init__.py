"""Segments of a table that has no labels."""
