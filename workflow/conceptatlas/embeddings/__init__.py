"""Checkpoints and vector files in; a matrix and its token table out."""
