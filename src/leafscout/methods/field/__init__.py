"""Small heads on the tokens of two backbones: the most accurate recipe."""
