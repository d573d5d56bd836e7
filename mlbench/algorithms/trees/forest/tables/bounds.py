"""The least impurity that a cut inside a bin of ranks could have, for 16 bins of one feature.

`before[k, b]` is tally k of the bins before bin b. Gini's bound is the tight one of `bins.py`.
For squared error, the left side's deviations are farthest from zero if it takes all of the bin's
positive ones, or all of its negative ones. A side needs enough weight to sum to that much.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.bins import least_rise
from mlbench.algorithms.trees.forest.criteria import ForestNode, real
from mlbench.kernels.jit import Compiled, helper_by_type
from mlbench.kernels.vectors import simd


@helper_by_type
def least_inside(node: Any, before: Any, positives: Any, at: Any) -> Compiled:
    """For the bins from `at` on. `positives` sums each bin's positive deviations."""
    return _least_gini if criteria.has_classes(node) else _least_squared


def _least_gini(node: ForestNode, before: np.ndarray, positives: np.ndarray, at: int) -> Any:
    earlier = later = simd.cast(0, before)
    left_pairs = right_pairs = real(0)
    for k in range(len(node.totals)):
        left, right = simd.load(before, (k, at)), node.totals[k] - simd.load(before, (k, at + 1))
        left_pairs = simd.fma(real(left), real(earlier), left_pairs)
        right_pairs = simd.fma(real(right), real(later), right_pairs)
        earlier, later = earlier + left, later + right
    lefts = earlier, left_pairs / real(simd.maximum(earlier, 1)), 1 / real(node.weight - later)
    rights = later, right_pairs / real(simd.maximum(later, 1)), 1 / real(node.weight - earlier)
    bound = lefts[1] + rights[1]
    for k in range(len(node.totals)):
        sums = simd.load(before, (k, at)), simd.load(before, (k, at + 1))
        bound += least_rise(lefts, rights, sums, node.totals[k])
    return bound


def _least_squared(node: ForestNode, before: np.ndarray, positives: np.ndarray, at: int) -> Any:
    count, gain = len(node.rows), simd.load(positives, at)
    lowest, highest = node.deviations[0], node.deviations[count - 1]
    # The first row's deviation takes up the rounding of all the others.
    steepest = max(-lowest / node.weights[0], highest / node.weights[count - 1]) + count
    most, least = simd.load(before, (1, at)) + gain, simd.load(before, (1, at + 1)) - gain
    size = real(simd.maximum(most, 0 - least))
    lightest = simd.maximum(simd.cast(size * (1 / steepest), before), 1)
    left = simd.maximum(simd.load(before, (0, at)), lightest)
    right = simd.maximum(node.weight - simd.load(before, (0, at + 1)), lightest)
    products = real(left) * real(node.weight - left), real(right) * real(node.weight - right)
    return simd.minimum(products[0], products[1]) / (size * size)
