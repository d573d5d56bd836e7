"""The k-d trees of SciPy and pykdtree."""
