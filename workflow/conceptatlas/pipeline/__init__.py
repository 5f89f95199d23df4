"""The whole config, what runs again, the size of a job, and a run's progress."""
