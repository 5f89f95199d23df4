"""The whole config, the stamps of jobs, their sizes, and a run's progress."""
