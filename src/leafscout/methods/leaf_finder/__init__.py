"""The small network that finds leaves of any crop, and outlines each with its lesions."""
