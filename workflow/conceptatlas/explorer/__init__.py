"""The report: its data files, its page, and figures and tables to publish."""
