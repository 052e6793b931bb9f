"""What a column is, for files and frames alike, and how its values become codes."""
