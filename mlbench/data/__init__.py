"""Datasets, and loading them from files."""
