"""Finds the threads, layout and solver with which a peer runs best."""
