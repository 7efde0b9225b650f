"""Labelled photos: layouts, label names, copies and splits."""
