"""Which rows of a vocabulary are broken, whether that matters, and repairing them."""
