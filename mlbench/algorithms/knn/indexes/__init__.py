"""Nearest neighbours through a metric tree: one traversal, and several ways to build the tree."""
