"""Regression: the target is a quantity."""
