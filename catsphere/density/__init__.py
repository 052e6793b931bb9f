"""The paper's method: the density matrix of a table, and kernel densities on its map."""
