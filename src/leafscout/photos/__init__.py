"""Find photos, decode them upright and read their EXIF."""
