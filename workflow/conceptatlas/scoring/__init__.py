"""Benchmarks of bias and of tasks: a reader and a scorer for each."""
