"""Bias benchmarks, the damage of an edit, and the verdict on it."""
