"""One training loop for every recipe, and export to ONNX."""
