"""Running a model: bias scores, fine-tuning, and what they say about an edit."""
