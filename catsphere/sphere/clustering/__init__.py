"""From synchronized oscillators to clusters."""
