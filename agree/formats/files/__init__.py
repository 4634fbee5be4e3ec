"""Finding files, and opening them."""
