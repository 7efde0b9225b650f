"""A phone-sized network that learns from a `field` run."""
