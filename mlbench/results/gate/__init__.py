"""Verdicts on two results: slower, worse or unchanged."""
