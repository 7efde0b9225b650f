"""Train and score each row of a paper's tables."""
