"""From raw columns to features of one byte a row."""
