"""Readers of outside data: word lists, corpora and benchmarks."""
