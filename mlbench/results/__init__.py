"""The result record, and saving and loading it."""
