"""The second paper, on plain arrays: the Kuramoto model on the sphere, and its clusters."""
