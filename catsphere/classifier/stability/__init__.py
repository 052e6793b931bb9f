"""How far the map of a sample can be from that of its population."""
