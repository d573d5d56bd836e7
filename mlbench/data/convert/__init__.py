"""From one file format to another, losing nothing unasked."""
