"""Metrics, cross-validation and comparisons of exported models."""
