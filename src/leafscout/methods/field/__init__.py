"""Small heads on the tokens of two frozen backbones: the most accurate recipe."""
