"""Edits of a concept's rows, and their controls."""
