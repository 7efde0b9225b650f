"""One file per output format. Each writes results as they come, so memory stays flat."""
