import numpy as np


def nearest_first(distances2):
    """Each query's rows by distance, and then by the fraction of their number times φ."""
    fractions = np.arange(distances2.shape[1]) * (5**0.5 - 1) / 2 % 1
    return np.lexsort((np.broadcast_to(fractions, distances2.shape), distances2))
