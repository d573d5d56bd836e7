"""The machine and the code that a figure came from."""
