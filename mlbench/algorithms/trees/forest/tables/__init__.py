"""Cuts in an ordinary table: a few numeric columns a node, and any one-hot ones."""
