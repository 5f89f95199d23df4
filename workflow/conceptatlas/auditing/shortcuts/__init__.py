"""The concepts that a classifier leans on in a user's own texts."""
