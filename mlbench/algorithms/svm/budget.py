"""A kernel expansion held to a budget by merging its weakest vector with the best partner.

All squared distances among the basis vectors, and from them to the current block of rows, are
kept. A merged vector lies on the line between its parents, so its distances follow from theirs.

Wang, Crammer and Vucetic, "Breaking the curse of kernelization", JMLR 13, 2012.
"""

from typing import Any, NamedTuple

import numpy as np

from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.products import padded
from mlbench.kernels.rows import Rows, row_add, row_norm2
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.elementary import exp
from mlbench.kernels.vectors.simd import LANES

_GOLDEN = (5**0.5 - 1) / 2
_SEARCH_STEPS = 15  # narrows [0, 1] to under 1e-3


class Basis(NamedTuple):
    """There is one slot more than the budget. Distances are squared, and multiplied by gamma."""

    vectors: np.ndarray  # (slots, columns)
    norms: np.ndarray  # squared
    coefficients: np.ndarray  # (classes, padded slots)
    strengths: np.ndarray  # each slot's squared coefficients; infinite if it is empty
    between: np.ndarray  # (slots, padded slots)
    counts: np.ndarray  # slots ever used, the empty slot to fill next, and merges


class DistanceBlock(NamedTuple):
    rows: Rows
    to_basis: np.ndarray  # (rows, padded slots)
    among: np.ndarray  # (rows, rows)


def empty_basis(budget: int, columns: int, classes: int, dtype: Any) -> Basis:
    slots = budget + 1
    return Basis(
        np.zeros((slots, columns), dtype),
        np.zeros(slots),
        np.zeros((classes, padded(slots)), np.float32),
        np.full(padded(slots), np.inf, np.float32),
        np.zeros((slots, padded(slots)), np.float32),
        np.zeros(3, np.int64),
    )


@kernel
def add_vector(basis: Basis, block: DistanceBlock, r: int, coefficients: np.ndarray) -> None:
    """Add the block's row r, then merge two vectors if that goes over the budget."""
    used, slot = basis.counts[0], basis.counts[1]
    vector = basis.vectors[slot]
    for column in range(len(vector)):
        vector[column] = 0
    row_add(block.rows, r, 1.0, vector)
    basis.norms[slot] = row_norm2(block.rows, r)
    for c in range(len(coefficients)):
        basis.coefficients[c, slot] = coefficients[c]
    _measure_strength(basis, slot)
    for other in range(used):
        basis.between[slot, other] = basis.between[other, slot] = block.to_basis[r, other]
    basis.between[slot, slot] = 0
    for later in range(r + 1, len(block.among)):
        block.to_basis[later, slot] = block.among[r, later]
    basis.counts[0] = basis.counts[1] = min(used + 1, len(basis.vectors))
    if basis.counts[0] == len(basis.vectors):
        weakest = 0
        for other in range(len(basis.vectors)):
            weakest = other if basis.strengths[other] < basis.strengths[weakest] else weakest
        partner, share = _best_merge(basis, weakest)
        _merge(basis, block, r, weakest, partner, share)
        basis.counts[1] = weakest
        basis.counts[2] += 1


@helper
def _measure_strength(basis: Basis, slot: int) -> None:
    basis.strengths[slot] = 0
    for c in range(len(basis.coefficients)):
        basis.strengths[slot] += basis.coefficients[c, slot] ** 2


@helper
def _kept(share: Any, distances: Any, own: float, theirs: Any, shared: Any) -> Any:
    """The squared coefficients of share·m + (1 − share)·n, fitted to stand in for both."""
    mine, other = exp(distances * (1 - share) * (share - 1)), exp(distances * share * (0 - share))
    return mine * (mine * own + other * shared * 2) + other * other * theirs


@kernel
def _best_merge(basis: Basis, m: int) -> tuple[int, float]:
    """The partner whose merger with m loses least, by golden-section search on 16 at once.

    If all are too far away, a share of 0 drops m and leaves the partner as it is.
    """
    own, partner, best_share = basis.strengths[m], int(m == 0), 0.0
    least = own
    for at in range(0, len(basis.strengths), LANES):
        distances, theirs = simd.load(basis.between, (m, at)), simd.load(basis.strengths, at)
        shared = low = simd.cast(0, theirs)
        for c in range(len(basis.coefficients)):
            lanes = simd.load(basis.coefficients, (c, at))
            shared = simd.fma(lanes, basis.coefficients[c, m], shared)
        width = 1.0
        left = _kept(low + (1 - _GOLDEN), distances, own, theirs, shared)
        right = _kept(low + _GOLDEN, distances, own, theirs, shared)
        for _ in range(_SEARCH_STEPS):
            go_left = left >= right
            low = simd.select(go_left, low, low + width * (1 - _GOLDEN))
            width *= _GOLDEN
            probe = simd.select(go_left, low + width * (1 - _GOLDEN), low + width * _GOLDEN)
            value = _kept(probe, distances, own, theirs, shared)
            left, right = simd.select(go_left, value, right), simd.select(go_left, left, value)
        losses = theirs + own + exp(0 - distances) * shared * 2 - simd.maximum(left, right)
        # Empty slots give NaN, which is less than nothing.
        better = simd.bits((losses < least) & (simd.positions() != m - at))
        while better:
            lane = simd.lowest_bit(better)
            if simd.lane(losses, lane) < least:
                partner, least = at + lane, simd.lane(losses, lane)
                best_share = simd.lane(low, lane) + width / 2
            better &= better - 1
    return partner, best_share


@kernel
def _merge(basis: Basis, block: DistanceBlock, r: int, m: int, n: int, share: float) -> None:
    """Put share·m + (1 − share)·n in n's slot, and empty m's."""
    gap, rest = basis.between[m, n], 1 - share
    mine, other = np.exp(-gap * rest**2), np.exp(-gap * share**2)
    for c in range(len(basis.coefficients)):
        coefficients = basis.coefficients[c]
        coefficients[m], coefficients[n] = 0, mine * coefficients[m] + other * coefficients[n]
    _measure_strength(basis, n)
    basis.strengths[m] = np.inf
    merged, weakest = basis.vectors[n], basis.vectors[m]
    for column in range(len(merged)):  # a huge value that both have must stay exactly as it is
        merged[column] += merged.dtype.type(share) * (weakest[column] - merged[column])
    basis.norms[n] = row_norm2(basis.vectors, n)
    bend = share * rest * gap
    for slot in range(len(basis.vectors)):
        distance = share * basis.between[m, slot] + rest * basis.between[n, slot] - bend
        basis.between[n, slot] = basis.between[slot, n] = max(distance, 0.0)
    basis.between[n, n] = 0
    for later in range(r + 1, len(block.to_basis)):
        distances = block.to_basis[later]
        distances[n] = max(share * distances[m] + rest * distances[n] - bend, 0.0)
