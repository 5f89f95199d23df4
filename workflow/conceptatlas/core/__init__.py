"""What every stage builds on: errors, settings, threads and resampling."""
