"""Datasets that are known by name, and downloaded on first use."""
