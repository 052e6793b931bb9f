"""The Kuramoto model on the sphere, with global and with local coupling."""
