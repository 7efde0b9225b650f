"""Labelled photos: layouts, label names, splits and audits."""
