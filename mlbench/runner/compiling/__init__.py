"""Filling the kernel cache ahead of any timing."""
