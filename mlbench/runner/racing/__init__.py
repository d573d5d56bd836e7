"""Tuned rows: the race that chooses their settings, and the samples that follow it."""
