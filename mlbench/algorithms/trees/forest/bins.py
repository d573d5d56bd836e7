"""Class weights in coarse bins of ranks, for 16 features at once, and the bounds that they give.

Adding rows to a side never lowers its impurity. So no cut inside a bin can beat the impurity of the
rows before the bin plus that of the rows after it: the loose bound. A row of class k that joins a
side with weight W, class weights w and impurity I adds at least (W − w[k] − I) / (W + B), where B
is the bin's weight. Each row of the bin must join one side or the other: the tight bound.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.forest.blocks import ranks_of
from mlbench.algorithms.trees.forest.criteria import ForestNode, real
from mlbench.algorithms.trees.shared.sorting import Index, Signed
from mlbench.kernels.jit import helper
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_FEWEST_BITS, _MOST_BITS = 4, 8
_BATCH_ROWS = 32


class Bins(NamedTuple):
    """A vector for each bin. Where there is one more, vector b is of the bins before b."""

    counts: np.ndarray  # of one class, and flat; all zero between uses
    places: np.ndarray  # where a batch of rows falls in `counts`
    left_classes: np.ndarray  # (classes · (bins + 1), LANES), class by class within a bin
    left_weights: np.ndarray
    left_impurities: np.ndarray
    right_impurities: np.ndarray  # of the other bins
    bounds: np.ndarray


class BinLayout(NamedTuple):
    """A rank's bin is `(rank + offset) >> shift`, lane by lane."""

    offset: Any
    shift: Any
    size: int


def new_bins(classes: int) -> Bins:
    size = (1 << _MOST_BITS) + 2
    counts, weights = aligned_empty((2, size, LANES), np.int32)
    left_classes = aligned_empty((classes * size, LANES), np.int32)
    left, right, bounds = aligned_empty((3, size, LANES), np.float32)
    counts[:] = 0
    places = aligned_empty((_BATCH_ROWS * LANES,), np.uint32)
    return Bins(counts.reshape(-1), places, left_classes, weights, left, right, bounds)


@helper
def layout_for(block: np.ndarray, count: int, lanes: int) -> BinLayout:
    """About 2√count bins. The lowest rank has its own, because so often most rows are zero."""
    lowest = highest = simd.load(block, (0, 0))
    for i in range(1, count):
        ranks = simd.load(block, (i, 0))
        lowest, highest = simd.minimum(lowest, ranks), simd.maximum(highest, ranks)
    span = simd.cast(highest - lowest, np.int32)
    bits = _FEWEST_BITS
    while bits < _MOST_BITS and count > 1 << (2 * bits - 2):
        bits += 1
    bit_length = (simd.reinterpret(real(simd.maximum(span - 1, 0)), np.int32) >> 23) - 126
    shift = simd.maximum(bit_length - bits, 0)
    round_up = (simd.cast(1, np.int32) << shift) - 1
    # Idle lanes put every row in the first bin, and so offer no cut.
    shift = simd.select(simd.positions() < lanes, shift, 31)
    size = Signed(simd.largest((span + round_up) >> shift)) + 1
    return BinLayout(round_up - simd.cast(lowest, np.int32), shift, size)


@helper
def count_classes(
    node: ForestNode, lanes: int, block: np.ndarray, bins: Bins, layout: BinLayout
) -> None:
    counts, places, classes, i = bins.counts, bins.places, len(node.ends), Index(0)
    for k in range(classes):
        end = Index(node.ends[k])
        while i < end:
            # Places are found a batch ahead, so that no count waits for its address.
            batch = Signed(min(end - i, Index(_BATCH_ROWS)))
            for n in range(batch):
                own_bins = (ranks_of(block, i + Index(n)) + layout.offset) >> layout.shift
                simd.store(places, n * LANES, own_bins * LANES + simd.positions())
            for n in range(batch):
                weight = node.weights[i + Index(n)]
                for first in range(0, LANES, 4):  # loops of fixed length, which unroll
                    if first < lanes:
                        for lane in range(4):
                            counts[places[Index(n * LANES + first + lane)]] += weight
            i += Index(batch)
        left = simd.cast(0, np.int32)
        simd.store(bins.left_classes, (k, 0), left)
        for b in range(layout.size):
            left += simd.load(counts, b * LANES)
            simd.store(counts, b * LANES, simd.cast(0, np.int32))
            simd.store(bins.left_classes, ((b + 1) * classes + k, 0), left)


@helper
def weigh_edges(node: ForestNode, bins: Bins, size: int) -> tuple[Any, Any]:
    """Fill in the sides of the cuts between bins. Return each lane's best impurity and bin."""
    classes = len(node.totals)
    least, chosen = real(np.inf), simd.cast(0, np.int32)
    simd.store(bins.left_weights, (0, 0), chosen)
    simd.store(bins.left_impurities, (0, 0), real(0))
    for b in range(1, size + 1):
        left_pairs = right_pairs = left_weight = right_weight = real(0)
        whole_weight = simd.cast(0, np.int32)
        for k in range(classes):
            whole = simd.load(bins.left_classes, (b * classes + k, 0))
            left, right = real(whole), real(node.totals[k] - whole)
            left_pairs += left * left_weight
            right_pairs += right * right_weight
            left_weight += left
            right_weight += right
            whole_weight += whole
        left = left_pairs / left_weight  # the first bin is never empty
        right = right_pairs / simd.maximum(right_weight, 1)
        simd.store(bins.left_weights, (b, 0), whole_weight)
        simd.store(bins.left_impurities, (b, 0), left)
        simd.store(bins.right_impurities, (b, 0), right)
        # A side has no more rows than weight, so a light one is surely too small.
        allowed = simd.minimum(left_weight, right_weight) >= node.min_leaf
        edge = simd.select(allowed, left + right, np.inf)
        least, chosen = simd.minimum(edge, least), simd.select(edge < least, b - 1, chosen)
    return least, chosen


@helper
def least_rise(lefts: Any, rights: Any, sums: Any, total: int) -> Any:
    """What one class's rows in a bin add to the loose bound. Each side is its W, its I and
    1 / (W + B). `sums` has the class's weight before the bin and through it."""
    to_left = (real(lefts[0] - sums[0]) - lefts[1]) * lefts[2]
    to_right = (real(rights[0] + sums[1] - total) - rights[1]) * rights[2]
    return real(sums[1] - sums[0]) * simd.minimum(to_left, to_right)


@helper
def bound_bins(node: ForestNode, bins: Bins, layout: BinLayout, ceiling: float, edges: bool) -> Any:
    """Bound the cuts inside each bin from below, and with `edges` the cut after it too.

    Only bounds up to `ceiling` are worth tightening. Return each lane's least.
    """
    classes, least = len(node.totals), real(np.inf)
    for b in range(layout.size):
        before, through = (
            simd.load(bins.left_weights, (b, 0)),
            simd.load(bins.left_weights, (b + 1, 0)),
        )
        left, right = (
            simd.load(bins.left_impurities, (b, 0)),
            simd.load(bins.right_impurities, (b + 1, 0)),
        )
        divisible = simd.minimum(through - before - 1, layout.shift * min(b, 1)) > 0
        bound = simd.select(divisible, left + right, np.inf)
        if simd.bits(bound <= ceiling):
            after = node.weight - through
            lefts = before, left, 1 / real(through)
            rights = after, right, 1 / real(simd.maximum(node.weight - before, 1))
            for k in range(classes):
                on_left = simd.load(bins.left_classes, (b * classes + k, 0))
                with_bin = simd.load(bins.left_classes, ((b + 1) * classes + k, 0))
                bound += least_rise(lefts, rights, (on_left, with_bin), node.totals[k])
        if edges:
            edge = simd.load(bins.left_impurities, (b + 1, 0)) + right
            has_edge = (through > before) & (node.weight - through >= node.min_leaf)
            bound = simd.select(has_edge, simd.minimum(bound, edge), bound)
            bound = simd.select(through >= node.min_leaf, bound, np.inf)
            bound = simd.select(node.weight - before >= node.min_leaf, bound, np.inf)
        simd.store(bins.bounds, (b, 0), bound)
        least = simd.minimum(least, bound)
    return least
