"""Find what would make a score on a data set misleading."""
