"""Sources: each one ends in the same table of runs."""
