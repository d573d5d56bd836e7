"""Bytes in and out: compression, progress and atomic writes."""
