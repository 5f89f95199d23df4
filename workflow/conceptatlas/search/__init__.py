"""Exact cosine neighbours: back ends propose candidates, and one routine ranks them."""
