"""The best cut in a leaf's histogram.

With G and H a side's sums of gradients and hessians, a cut gains Σ G² / (H + λ) over its sides,
less the same for the leaf. Levels are ordered by their G / H, and then cut like numbers.

Fisher, "On grouping for maximum homogeneity", JASA 53, 1958.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.algorithms.trees.boost.growth.shards import CellCuts
from mlbench.algorithms.trees.boost.nodes import TEST_FIELDS
from mlbench.algorithms.trees.shared.sorting import Index
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

# `pair` sums the rows that would move. Two cuts fill a cache line.
CUT = np.dtype([("gain", "f8"), ("pair", "i8"), *TEST_FIELDS, ("padding", "u4")], align=True)
_ROUNDING = 1e-9  # of a leaf's own G² / (H + λ): a smaller gain is none
EVERY = 2**32 - 1


class Leaf(NamedTuple):
    """In the units of the histogram."""

    slope: int
    curvature: int
    least: int  # the hessian that each side needs
    l2: float
    smoothing: float  # the hessian that draws a level's G / H towards the leaf's
    set_l2: float


class Draw(NamedTuple):
    """The cuts that a leaf tries. A feature is drawn if its salt × `seed` is at most `chance`, in
    uint32, or if it is `certain`. About `tries` of its cuts are then drawn, or all for 0."""

    seed: int
    chance: int
    certain: int
    tries: int


@helper
def _is_drawn(cells: CellCuts, draw: Draw, at: int) -> Any:
    is_drawn = simd.load(cells.feature_salts, at) * draw.seed <= draw.chance
    is_drawn |= simd.load(cells.features, at) == draw.certain
    if draw.tries:
        lots = simd.load(cells.cut_salts, at) * draw.seed >> 16
        is_drawn &= lots * simd.cast(simd.load(cells.lengths, at), lots) < draw.tries << 16
    return is_drawn


@kernel
def _best_cell(
    cells: CellCuts, sums: np.ndarray, leaf: Leaf, l2: float, draw: Draw, start: int, stop: int
) -> tuple[float, int]:
    """The highest gain, and the first cell that has it."""
    # Taking out the leaf's own step leaves nothing large to cancel in float32.
    step = leaf.slope / (leaf.curvature + l2)
    is_sampled, most = draw.chance < EVERY or draw.tries > 0, leaf.curvature - leaf.least
    best, places = simd.cast(0, np.float32), simd.cast(0, np.int32)
    for at in range(start, stop, LANES):
        moved = simd.load(sums, (1, at))
        is_allowed = (moved >= leaf.least) & (moved <= most)
        if is_sampled:
            is_allowed &= _is_drawn(cells, draw, at)
        one, other = simd.cast(moved, best) + l2, simd.cast(leaf.curvature - moved, best) + l2
        excess = simd.fma(one, -step, simd.cast(simd.load(sums, (0, at)), best))
        rest = excess + step * l2
        gains = simd.fma(excess * excess, other, rest * rest * one) / (one * other)
        gains = simd.select(is_allowed, gains, 0)
        places = simd.select(gains > best, at, places)
        best = simd.maximum(gains, best)
    highest = simd.largest(best)
    cell = simd.smallest(simd.select(best == highest, places + simd.positions(), stop))
    return highest - (l2 * step + _ROUNDING * leaf.slope) * step, cell


@kernel
def _order_levels(
    cells: CellCuts, histogram: np.ndarray, leaf: Leaf, keys: np.ndarray, sums: np.ndarray
) -> None:
    """For each level, sum those of its feature whose key is no higher. That needs no sorting."""
    mean = leaf.slope / leaf.curvature
    for at in range(cells.first_level, len(keys), LANES):
        hessians = simd.cast(simd.load(histogram, (1, at)), keys)
        excess = simd.fma(hessians, -mean, simd.cast(simd.load(histogram, (0, at)), keys))
        simd.store(keys, at, excess / (hessians + leaf.smoothing))
    for vector in range(len(cells.windows)):
        at = cells.first_level + vector * LANES
        own, features = simd.load(keys, at), simd.load(cells.features, at)
        slopes = curvatures = simd.cast(0, sums)
        for j in range(Index(cells.windows[vector, 0]), Index(cells.windows[vector, 1])):
            is_before = (features == cells.features[j]) & (own >= keys[j])
            slopes = simd.select(is_before, slopes + histogram[0, j], slopes)
            curvatures = simd.select(is_before, curvatures + histogram[1, j], curvatures)
        simd.store(sums, (0, at), slopes)
        simd.store(sums, (1, at), curvatures)


@helper
def _pair_at(sums: np.ndarray, cell: int) -> int:
    return (np.int64(sums[0, cell]) << 32) + sums[1, cell]


@helper
def _describe_threshold(cells: CellCuts, sums: np.ndarray, leaf: Leaf, cell: int, cut: Any) -> None:
    """The cut goes in the middle of any empty bins. Where the leaf has no missing value, one will
    go with the heavier side."""
    first, last, cut.pair = cell - cells.depths[cell], cell, _pair_at(sums, cell)
    while last + 1 < first + cells.lengths[cell] and _pair_at(sums, last + 1) == cut.pair:
        last += 1
    low: Any = np.int64(cells.codes[first])
    is_second_run = low == 1 and first > 0 and cells.features[first - 1] == cells.features[cell]
    if not is_second_run and (low == 1 or _pair_at(sums, first) == 0):
        low = 0 if 2 * np.int64(sums[1, cell]) > leaf.curvature else 1
    cut.feature, cut.members = cells.features[cell], 0
    cut.low, cut.span = low, cells.codes[(cell + last + 1) // 2] - low


@helper
def _describe_set(
    cells: CellCuts, histogram: np.ndarray, leaf: Leaf, keys: np.ndarray, cell: int, cut: Any
) -> None:
    """Levels that the leaf lacks go with the heavier side."""
    first, members = cell - cells.codes[cell], 0
    is_heavier = 2 * (cut.pair & 0xFFFFFFFF) > leaf.curvature
    for code in range(cells.lengths[cell]):
        is_empty = _pair_at(histogram, first + code) == 0
        members |= int(is_heavier if is_empty else keys[first + code] <= keys[cell]) << code
    cut.feature, cut.members, cut.low, cut.span = cells.features[cell], members, 0, 0


@kernel
def find_cut(
    cells: CellCuts, histogram: np.ndarray, leaf: Leaf, draw: Draw, spare: tuple[Any, Any], cut: Any
) -> None:
    """Fill in `cut`. Its gain is not above 0 if there is none."""
    cut.gain, cell = _best_cell(cells, histogram, leaf, leaf.l2, draw, 0, cells.first_level)
    if len(cells.windows):
        keys, sums = spare
        _order_levels(cells, histogram, leaf, keys, sums)
        gain, level = _best_cell(cells, sums, leaf, leaf.set_l2, draw, cells.first_level, len(keys))
        if gain > max(cut.gain, 0):
            cut.gain, cut.pair = gain, _pair_at(sums, level)
            _describe_set(cells, histogram, leaf, keys, level, cut)
            return
    if cut.gain > 0:
        _describe_threshold(cells, histogram, leaf, cell, cut)
