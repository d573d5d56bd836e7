"""Each loss of 16 rows at once, with its slope and its curvature."""

from typing import Any

import numpy as np

from mlbench.kernels.jit import helper
from mlbench.kernels.vectors import elementary, simd

LOGISTIC, SQUARED_HINGE, SOFTMAX, SQUARED = range(4)
NO_CLASS = -1e30  # a score that no class has


@helper
def margin_loss(kind: int, scores: Any, labels: Any) -> tuple[Any, Any, Any]:
    """For labels of 0 and 1, or for quantities."""
    if kind == SQUARED:
        errors = scores - simd.cast(labels, scores)
        return errors * errors * 0.5, errors, simd.cast(1, scores)
    signs = simd.cast(2 * labels - 1, scores)
    margins = signs * scores
    if kind == SQUARED_HINGE:
        short = simd.maximum(1 - margins, 0)
        return short * short, -2 * signs * short, simd.select(short > 0, simd.cast(2, short), 0)
    odds = elementary.exp(0 - simd.absolute(margins))
    total = 1 + odds
    lost = odds - (total - 1)  # to rounding: all of the loss, for a row far from the boundary
    losses, larger = elementary.log(total) + lost - simd.minimum(margins, 0), 1 / total
    smaller = odds * larger
    return losses, (0 - signs) * simd.select(margins > 0, smaller, larger), smaller * larger


@helper
def softmax_losses(by_class: np.ndarray, labels: Any, weights: Any) -> Any:
    """Each class's scores, in its line of `by_class`, become weights · (p - one-hot labels)."""
    highest = own = simd.cast(NO_CLASS, by_class)
    for k in range(len(by_class)):
        some = simd.load(by_class, (k, 0))
        highest, own = simd.maximum(highest, some), simd.select(labels == k, some, own)
    rivals = own_odds = simd.cast(0, by_class)
    for k in range(len(by_class)):
        odds = elementary.exp(simd.load(by_class, (k, 0)) - highest)
        simd.store(by_class, (k, 0), odds)
        rivals = simd.select(labels == k, rivals, rivals + odds)
        own_odds = simd.select(labels == k, odds, own_odds)
    total = own_odds + rivals
    factors = simd.cast(weights, total) / total
    for k in range(len(by_class)):
        odds = simd.select(labels == k, 0 - rivals, simd.load(by_class, (k, 0)))
        simd.store(by_class, (k, 0), odds * factors)
    lost = simd.select(own == highest, (rivals - (total - 1)) / total, 0)  # to rounding
    return highest - own + elementary.log(total) + lost
