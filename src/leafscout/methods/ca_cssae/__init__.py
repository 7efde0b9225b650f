"""CA-CSSAE: a cross-attention-aided convolutional stacked sparse autoencoder on SIFT features."""
