"""Extremely randomised cuts: the best of one random threshold on each drawn feature.

Ranks are `spaced` like the values, so a uniform rank is a uniform value.

Geurts, Ernst and Wehenkel, "Extremely randomized trees", Machine Learning 63, 2006.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest import criteria
from mlbench.algorithms.trees.forest.blocks import copy_lane, fill_block, judge, ranks_of
from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, real
from mlbench.algorithms.trees.shared.sorting import Signed, key_of, position_of
from mlbench.kernels.jit import helper
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.random import below, uniform_lanes
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_GATHERING_COST = 4  # of one rank, against reading it as part of a vector
_JITTER = 1e-3  # of an impurity. It breaks ties where the features come in their own order


class RandomSearch(NamedTuple):
    """Dense ranks, and one thread's room to search them."""

    by_row: np.ndarray
    is_drawn: np.ndarray  # for each feature; zero between uses
    block: np.ndarray
    state: np.ndarray


def new_random_search(by_row: np.ndarray, state: np.ndarray) -> RandomSearch:
    block = aligned_empty((len(by_row), LANES), np.int32)
    return RandomSearch(by_row, np.zeros(by_row.shape[1], np.int32), block, state)


def random_cut(search: RandomSearch, node: ForestNode, drawn: np.ndarray, ranks: np.ndarray) -> Cut:
    """If many features are `drawn`, it is quicker to read all of them, and ignore the others."""
    (by_row, is_drawn, block, state), best, count = search, criteria.no_cut(), len(node.rows)
    reads_all = len(drawn) * _GATHERING_COST >= len(is_drawn)
    for j in range(len(drawn) * reads_all):
        is_drawn[drawn[j]] = 1
    for first in range(0, len(is_drawn) if reads_all else len(drawn), LANES):
        if reads_all:
            numbers, is_wanted = simd.positions() + first, simd.load(is_drawn, first) != 0
            simd.store(is_drawn, first, simd.cast(0, is_drawn))
            for i in range(count):
                simd.store(block, (i, 0), simd.load(by_row, (node.rows[i], first)))
        else:
            numbers = simd.cast(simd.load_first(drawn, first, len(drawn) - first), np.int32)
            is_wanted = simd.positions() < len(drawn) - first
            fill_block(by_row, node.rows, drawn[first : first + LANES], block)
        low = high = ranks_of(block, 0)
        for i in range(1, count):
            low = simd.minimum(low, ranks_of(block, i))
            high = simd.maximum(high, ranks_of(block, i))
        varies = (low < high) & is_wanted
        if not simd.bits(varies):
            continue
        steps = simd.cast(uniform_lanes(state) * real(high - low), low)
        thresholds = simd.minimum(low + steps, high - 1)
        found = simd.maximum(1e-30, judge(node, block, thresholds))
        found *= simd.fma(uniform_lanes(state), _JITTER, 1)
        before = best.feature
        best = criteria.improved(best, simd.select(varies, found, np.inf), numbers, thresholds)
        if best.feature != before:
            copy_lane(block, simd.lowest_bit(simd.bits(numbers == best.feature)), count, ranks)
    return best


@helper
def random_sparse_cut(
    node: ForestNode, feature: int, words: np.ndarray, left: np.ndarray, state: Any, best: Cut
) -> Cut:
    """Improve on `best`. `words` holds the node's non-zeros, sorted, and is not empty."""
    low, high = key_of(words[0]), key_of(words[-1])
    if len(words) < len(node.rows):
        low, high = min(low, 0), max(high, 0)
    threshold = low + below(state, high - low)
    sign = -1 if threshold >= 0 else 1  # the side without the zeros is counted
    left_rows = len(node.rows) if threshold >= 0 else 0
    for k in range(len(node.totals)):
        left[k] = node.totals[k] if threshold >= 0 else 0
    for word in words:
        if (key_of(word) > threshold) == (threshold >= 0):
            criteria.add_row(node, position_of(word), sign, left, 1)
            left_rows += sign
    found = criteria.impurity_of(node, left, criteria.pairs_of(node, left))
    is_allowed = min(left_rows, len(node.rows) - left_rows) >= node.min_leaf
    return Cut(found, Signed(feature), threshold) if is_allowed and found < best.impurity else best
