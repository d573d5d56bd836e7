"""Choose a blend's weights greedily: add, again and again, the model that helps the mean most.

Caruana, Niculescu-Mizil, Crew and Ksikes, "Ensemble selection from libraries of models", ICML 2004.
"""

from collections.abc import Callable

import numpy as np

_STEPS = 20
# A further model must lower the loss by this share more than one that is in the blend already.
_WORTH_A_MODEL = 3e-4


def blend_weights(
    said: np.ndarray,
    losses_of: Callable[[np.ndarray], np.ndarray],
    costs: np.ndarray,
    most_cost: float,
) -> np.ndarray:
    """`said` has a row for each model, and `losses_of` gives a loss for each such row. The first
    model is taken whatever it costs, and others only while all together cost `most_cost`."""
    counts, total = np.zeros(len(said)), np.zeros_like(said[0])
    best, lowest = counts, np.inf
    for step in range(1, _STEPS + 1):
        is_new = counts == 0
        is_allowed = ~is_new | (costs + costs[~is_new].sum() <= most_cost) | (step == 1)
        allowed = np.flatnonzero(is_allowed)
        members = np.count_nonzero(counts) + is_new[allowed]
        losses = losses_of((total + said[allowed]) / step) * (1 + _WORTH_A_MODEL * members)
        chosen = allowed[losses.argmin()]
        counts[chosen] += 1
        total += said[chosen]
        if losses.min() < lowest:
            best, lowest = counts / step, losses.min()
    return best
