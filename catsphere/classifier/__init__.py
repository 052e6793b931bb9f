"""Classifying and mapping categorical tables."""
