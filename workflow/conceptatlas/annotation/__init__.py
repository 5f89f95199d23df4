"""A page on loopback where people judge and label concepts."""
