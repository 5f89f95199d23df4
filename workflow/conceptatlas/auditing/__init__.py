"""Swaps of terms in templates, and the screen of all communities."""
