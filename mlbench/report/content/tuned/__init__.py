"""The report of a tuned run: its answer, what explains it, and the settings that won."""
