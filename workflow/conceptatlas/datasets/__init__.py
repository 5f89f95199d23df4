"""Readers of outside data: names, places, WordNet and the user's own word lists."""
