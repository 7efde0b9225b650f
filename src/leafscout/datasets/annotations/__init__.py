"""Boxes and outlines: one reader a format, and what fits them all to their photos."""
