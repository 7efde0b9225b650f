"""Training detectors: photos stay on the device, where whole batches are varied at once."""
