"""The papers' image filters, from one photo's bytes to bytes. None imports torch."""
