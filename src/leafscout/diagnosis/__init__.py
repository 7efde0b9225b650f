"""From pixels to a diagnosis: the model file, photo quality, the decision and the result."""
