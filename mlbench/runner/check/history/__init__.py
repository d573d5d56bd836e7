"""Finds the commits at which a case changed in time, memory or score."""
