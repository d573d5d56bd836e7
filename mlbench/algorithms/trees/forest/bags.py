"""A tree's sample of rows: drawing it, summing up a node's share of it, and splitting that."""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest.criteria import Cut, ForestNode, has_classes
from mlbench.algorithms.trees.shared.sorting import Index, Signed
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.random import next_word, uniform
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_FAR = 2**31 - 1
FULL_SCALE = 2**30  # the most that a tally may reach, before rounding


class GrowthPlan(NamedTuple):
    """What all trees share. Rows come in order of target."""

    labels: np.ndarray  # each row's class, or the rank of its quantity
    class_ends: np.ndarray  # empty for quantities
    chances: np.ndarray  # for a bootstrap: cumulative sample weights; empty if they are all equal
    sample_size: int  # of the bootstrap; 0 if every tree takes every row
    weights: np.ndarray  # without a bootstrap: the sample weights
    whole_weights: np.ndarray  # the same, as nearly as int32 can have them
    outputs: int
    width: int
    draws: int
    min_leaf: int
    min_split: int
    max_depth: int
    quantities: Any  # None for classes


class Bag(NamedTuple):
    """The sample's rows and weights, each node's side by side, and room to split them."""

    rows: np.ndarray
    weights: np.ndarray
    held_rows: np.ndarray
    held_weights: np.ndarray
    classes: np.ndarray
    ranks: np.ndarray
    ends: np.ndarray
    totals: np.ndarray
    deviations: np.ndarray
    gaps: np.ndarray  # of a node's quantities above its lowest


def new_bag(count: int) -> Bag:
    kinds = [np.uint32, np.int32] * 3 + [np.int32] * 3 + [np.float64]
    return Bag(*(aligned_empty((count + 2 * LANES,), kind) for kind in kinds))


@kernel
def fill_bag(plan: GrowthPlan, bag: Bag, state: np.ndarray) -> int:
    """Fill the bag, and return how many distinct rows it holds."""
    count, chances, weights = len(plan.labels), plan.chances, bag.held_weights
    for row in range(count + LANES):
        weights[row] = plan.whole_weights[row] if row < len(plan.whole_weights) else 0
    if len(chances) == 0:
        for draw in range(0, plan.sample_size, 2):  # two from each word
            word, half = next_word(state), Index(32)
            weights[(word >> half) * Index(count) >> half] += 1
            weights[Index(np.uint32(word)) * Index(count) >> half] += draw + 1 < plan.sample_size
    for _ in range(plan.sample_size if len(chances) else 0):
        target, row, last = uniform(state) * chances[-1], 0, count - 1
        while row < last:
            middle = (row + last) >> 1
            row, last = (middle + 1, last) if chances[middle] <= target else (row, middle)
        weights[row] += 1
    size = 0
    for at in range(0, count, LANES):
        some = simd.load(weights, at)
        shuffles.append(bag.weights, size, some, some > 0)
        size = shuffles.append(bag.rows, size, simd.positions() + at, some > 0)
    return size


@helper_by_type
def open_node(plan: Any, bag: Any, start: Any, stop: Any) -> Compiled:
    return _open_classes if has_classes(plan) else _open_quantities


def _open_classes(plan: GrowthPlan, bag: Bag, start: int, stop: int) -> ForestNode:
    i, present, total = start, 0, 0
    while i < stop:
        end_of_class = plan.class_ends[Index(plan.labels[bag.rows[Index(i)]])]
        weights, found = simd.cast(0, bag.weights), LANES
        while found == LANES:
            is_own = (simd.load(bag.rows, i) < end_of_class) & (simd.positions() < stop - i)
            weights += simd.select(is_own, simd.load(bag.weights, i), 0)
            simd.store(bag.classes, i - start, simd.cast(present, bag.classes))
            found = simd.count_bits(simd.bits(is_own))
            i += found
        weight = simd.total(weights)
        bag.ends[Index(present)], bag.totals[Index(present)] = i - start, weight
        present, total = present + 1, total + weight
    rows, tallies = bag.rows[start:stop], (bag.ends[:present], bag.totals[:present])
    return ForestNode(
        rows, bag.weights[start:stop], bag.classes, *tallies, total, plan.min_leaf, None
    )


def _open_quantities(plan: GrowthPlan, bag: Bag, start: int, stop: int) -> ForestNode:
    rows, weights, count = bag.rows[start:stop], bag.weights[start:stop], stop - start
    lowest = plan.quantities[rows[0]]
    totals, aboves = simd.cast(0, weights), simd.cast(0, bag.gaps)
    for at in range(0, count, LANES):
        some = simd.load_first(weights, at, count - at)
        gaps = shuffles.gather(plan.quantities, rows[at:]) - lowest
        simd.store(bag.gaps, at, gaps)
        totals, aboves = totals + some, aboves + simd.cast(some, gaps) * gaps
    total, spreads = Signed(simd.total(totals)), simd.cast(0, aboves)
    mean = simd.total(aboves) / total
    for at in range(0, count, LANES):
        excess = simd.maximum(simd.load(bag.gaps, at) - mean, 0)
        spreads += simd.cast(simd.load_first(weights, at, count - at), excess) * excess
    # No side's deviations sum to more than the positive ones do.
    scale, sums = FULL_SCALE / simd.total(spreads), simd.cast(0, weights)
    for at in range((count - 1) & -LANES, -1, -LANES):
        some = simd.cast(simd.load_first(weights, at, count - at), bag.gaps)
        exact = (simd.load(bag.gaps, at) - mean) * scale * some
        deviations = simd.cast(simd.nearest_whole(exact), weights)
        sums += deviations
        if at == 0:  # they must sum to zero, so that a cut ties with its mirror image
            deviations -= simd.select(simd.positions() == 0, simd.cast(simd.total(sums), sums), 0)
        simd.store(bag.deviations, at, deviations)
    bag.ends[0] = bag.ends[1] = count
    bag.totals[0], bag.totals[1] = total, 0
    tallies = bag.ends[:2], bag.totals[:2]
    return ForestNode(rows, weights, bag.classes, *tallies, total, plan.min_leaf, bag.deviations)


@helper_by_type
def leaf_values(plan: Any, rows: Any, drawn: Any, out: Any) -> Compiled:
    """Each class's share of these rows, or their mean. `out` starts as zeros."""

    def shares(plan: GrowthPlan, rows: np.ndarray, drawn: np.ndarray, out: np.ndarray) -> None:
        total = 0.0
        for i, row in enumerate(rows):
            weight = plan.weights[row] if len(plan.weights) else drawn[i]
            out[plan.labels[row]] += weight
            total += weight
        for k in range(len(out)):
            out[k] /= total

    def mean(plan: GrowthPlan, rows: np.ndarray, drawn: np.ndarray, out: np.ndarray) -> None:
        lowest, total, above = plan.quantities[rows[0]], 0.0, 0.0
        for i, row in enumerate(rows):
            weight = plan.weights[row] if len(plan.weights) else drawn[i]
            total, above = total + weight, above + weight * (plan.quantities[row] - lowest)
        out[0] = lowest + above / total

    return shares if has_classes(plan) else mean


@helper
def partition(bag: Bag, start: int, stop: int, cut: Cut) -> tuple[int, int, int]:
    """Move left rows to the front, in order. Return their number, and the rows beside the cut."""
    below, above = simd.cast(-_FAR, bag.ranks), simd.cast(_FAR, bag.ranks)
    row_below = row_above = simd.cast(0, bag.rows)
    # Whole vectors are stored, so the rows after the node are put back at the end.
    later_rows, later_weights = simd.load(bag.rows, stop), simd.load(bag.weights, stop)
    left, right = start, 0
    for at in range(start, stop, LANES):
        rows, weights = simd.load(bag.rows, at), simd.load(bag.weights, at)
        ranks, is_own = simd.load(bag.ranks, at - start), simd.positions() < stop - at
        is_left, is_right = is_own & (ranks <= cut.rank), is_own & (ranks > cut.rank)
        shuffles.append(bag.rows, left, rows, is_left)
        left = shuffles.append(bag.weights, left, weights, is_left)
        shuffles.append(bag.held_rows, right, rows, is_right)
        right = shuffles.append(bag.held_weights, right, weights, is_right)
        is_left, is_right = is_left & (ranks > below), is_right & (ranks < above)
        below, row_below = simd.select(is_left, ranks, below), simd.select(is_left, rows, row_below)
        above, row_above = (
            simd.select(is_right, ranks, above),
            simd.select(is_right, rows, row_above),
        )
    for at in range(0, right, LANES):
        simd.store(bag.rows, left + at, simd.load(bag.held_rows, at))
        simd.store(bag.weights, left + at, simd.load(bag.held_weights, at))
    simd.store(bag.rows, stop, later_rows)
    simd.store(bag.weights, stop, later_weights)
    highest = simd.lowest_bit(simd.bits(below == simd.largest(below)))
    lowest = simd.lowest_bit(simd.bits(above == simd.smallest(above)))
    return left - start, simd.lane(row_below, highest), simd.lane(row_above, lowest)
