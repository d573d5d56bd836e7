"""Finds the functions in which a slower case lost its time."""
