"""Running a whole model: loading, batches, scoring and training."""
