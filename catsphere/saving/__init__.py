"""Saved models, in a versioned format that runs no code."""
