"""The binary format: an uncompressed ZIP of `.npy` arrays and a JSON header."""
