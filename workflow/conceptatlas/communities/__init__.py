"""Fuzzy neighbour graphs, their communities, and the hierarchy that nests them."""
