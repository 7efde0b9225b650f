"""Any timm model, fine-tuned whole."""
