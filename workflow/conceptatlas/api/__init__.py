"""The public functions and the stored results."""
