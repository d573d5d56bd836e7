"""Finding rows that repeat."""
