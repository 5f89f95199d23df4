"""Concepts in the contextual vectors of each layer."""
