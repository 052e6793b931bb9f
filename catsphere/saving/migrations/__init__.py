"""How models saved in an earlier format become today's."""
