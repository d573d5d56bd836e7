"""One reader and one writer for each file format, and what they share."""
