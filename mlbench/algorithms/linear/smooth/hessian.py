"""A loss's Hessian on narrow rows, and solves with it.

Each pair of weight vectors has a weighted Gram matrix of the rows, centred and scaled. It is summed
in float32 unless a pivot shows that rounding matters. Rows with far less curvature than the penalty
are sampled, and weighted up to match. Neither changes the optimum, since the gradient is exact.
"""

import functools
from itertools import combinations
from typing import Any

import numpy as np

from mlbench.algorithms.linear.smooth.grams import ROWS_AT_ONCE, fill_gram
from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate
from mlbench.algorithms.linear.smooth.rough import RoughLoss
from mlbench.algorithms.linear.smooth.table import Scales
from mlbench.algorithms.linear.smooth.table_grams import GOLDEN, OF_TOTAL, sum_table_grams
from mlbench.kernels import cholesky
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty, padded
from mlbench.kernels.rows import (
    Rows,
    row_cost,
    squared_norms,
)
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.simd import LANES

_MOST_UNKNOWNS = 1200
_PASSES_IT_SAVES = 15
_TRIFLING_WORK = 1e7  # multiply-adds
_FEW_ROWS = 256  # so few are neither sampled nor rounded
_MOST_PARTS, _WORK_A_PART = 8, 2e6
_OF_PENALTY = 0.25  # a sampled row has at most this share of the penalty's curvature
_BLURS = {np.float32: 4e-6, np.float64: 1e-14}  # the share of the diagonal that may be rounding


def is_worth_forming(loss: Loss) -> bool:
    """Whether it costs less than the passes that conjugate gradients would take."""
    (count, width), vectors = loss.rows.shape, loss.vectors
    unknowns = vectors * (width + 1)
    values = row_cost(loss.rows) * (1 if isinstance(loss.rows, np.ndarray) else 4)  # in cost
    work = count * max(1, vectors * (vectors - 1) // 2) * values**2 / 4 + unknowns**3 / 3
    one_pass = count * values * (8 if loss.binary else 2 * padded(vectors))
    return unknowns <= _MOST_UNKNOWNS and work <= _PASSES_IT_SAVES * one_pass + _TRIFLING_WORK


class Hessian:
    def __init__(self, scales: Scales, loss: Loss) -> None:
        self._scales, self._loss = scales, loss
        self._pairs = np.array([*combinations(range(loss.vectors), 2)] or [(0, 0)])
        # Sparse rows are summed a value at a time, which is no quicker in float32.
        is_large = loss.rows.shape[0] > _FEW_ROWS
        self._dtype: Any = (
            np.float32 if is_large and isinstance(loss.rows, np.ndarray) else np.float64
        )
        self._faint = _OF_PENALTY * loss.alpha * is_large
        self._work = loss.rows.shape[0] * (row_cost(loss.rows) + LANES) ** 2 / 2
        if isinstance(loss, RoughLoss):
            self._work = loss.table.panels.size * (row_cost(loss.rows) + 8) / 4
        parts = 2 * int(self._work / _WORK_A_PART) or 1
        self._parts = min(_MOST_PARTS, parts) if loss.binary else 1

    @functools.cached_property
    def _inverse_norms(self) -> np.ndarray:
        return 1 / (1 + squared_norms(self._loss.rows))

    def solve(self, here: Iterate) -> np.ndarray:
        """The Newton step from the latest point at which the loss was evaluated."""
        loss, pairs, couplings = self._loss, self._pairs, self._loss.couplings()
        if len(pairs) > 1 and not here.point[:, :-1].any():  # all rows have the same probabilities
            shares = couplings.sum(axis=1) / couplings.sum()
            gram = self._grams(couplings.sum(axis=0, keepdims=True), pairs[:1] * 0)
            grams = gram * shares[pairs].prod(axis=1).astype(gram.dtype)[:, None, None, None]
        else:
            grams = self._grams(couplings, pairs)
        penalties, blur = (loss.alpha, loss.bias_alpha), _BLURS[self._dtype]
        step, is_blurred = _solve(grams, pairs, self._scales, penalties, blur, here.gradient)
        if is_blurred and self._dtype == np.float32:
            self._dtype = np.float64
            return self.solve(here)
        return step

    def _grams(self, couplings: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Each pair's upper triangle, as panels, in one or more parts that add up."""
        loss, width, parts = self._loss, len(self._scales.scale), self._parts
        grams = aligned_empty((len(pairs) * parts, width // LANES, width, LANES), self._dtype)
        problem: tuple[Any, ...]
        if isinstance(loss, RoughLoss) and self._dtype == np.float32:
            add, problem = sum_table_grams, (loss.table, couplings)
        else:
            couplings = np.ascontiguousarray(couplings[:, : len(loss.labels)], np.float64)
            add, problem = _sum_grams, (loss.rows, self._scales, self._inverse_norms, couplings)
        problem += pairs, self._faint, grams
        block = 1 if len(pairs) > 1 and self._work > _WORK_A_PART else None
        over_range(add, len(grams), *problem, cost=self._work / parts, block=block)
        return grams


@allocating_kernel
def _solve(
    grams: np.ndarray,
    pairs: np.ndarray,
    scales: Scales,
    penalties: tuple[float, float],
    blur: float,
    gradient: np.ndarray,
) -> tuple[np.ndarray, bool]:
    size = (gradient.size + LANES - 1) // LANES * LANES
    panels, ridge = np.zeros((size // LANES, size, LANES)), np.ones(size)
    vector, factor, step = np.zeros((1, size)), np.zeros((1, size, size)), np.empty_like(gradient)
    _assemble(grams, pairs, scales, penalties, blur, gradient, panels, ridge, vector[0])
    cholesky.factorise(panels, ridge, factor[0])
    cholesky.solve(factor, vector, np.int64(0), len(vector))
    return step, _unscale(vector[0], scales, factor[0], ridge, step)


@allocating_kernel
def _sum_grams(
    rows: Rows,
    scales: Scales,
    inverse_norms: np.ndarray,
    couplings: np.ndarray,
    pairs: np.ndarray,
    faint: float,
    grams: np.ndarray,
    start: int,
    stop: int,
) -> None:
    parts, count = len(grams) // len(pairs), rows.shape[0]
    room = count // parts + 2 * LANES
    chosen, roots = np.empty(room, np.int32), np.empty(room, grams.dtype)
    block = np.empty((ROWS_AT_ONCE, len(scales.scale)), grams.dtype)
    for task in range(start, stop):
        pair, part = pairs[task // parts], task % parts
        first, last = count * part // parts, count * (part + 1) // parts
        both = couplings[pair[0]], couplings[pair[1]]
        found = _sample(both, inverse_norms, faint, chosen, roots, first, last)
        fill_gram(rows, np.empty(0), scales, chosen[:found], roots, block, grams[task])


@kernel
def _sample(
    both: tuple[np.ndarray, np.ndarray],
    inverse_norms: np.ndarray,
    faint: float,
    chosen: np.ndarray,
    roots: np.ndarray,
    start: int,
    stop: int,
) -> int:
    """List rows and the square roots of their weights. Returns how many."""
    total = simd.cast(0, np.float64)
    for at in range(start, stop, LANES):
        one, other = (
            simd.load_first(both[0], at, stop - at),
            simd.load_first(both[1], at, stop - at),
        )
        total = simd.fma(one, other, total)
    most, count = OF_TOTAL * simd.total(total), 0
    for at in range(start, stop, LANES):
        one, other = (
            simd.load_first(both[0], at, stop - at),
            simd.load_first(both[1], at, stop - at),
        )
        least = simd.minimum(simd.load_first(inverse_norms, at, stop - at) * faint, most)
        turns = simd.cast(simd.positions() + at, total) * GOLDEN
        is_kept = one * other > least * (turns - simd.nearest_whole(turns) + 0.5)
        weights = simd.cast(simd.maximum(one * other, least), roots)
        shuffles.append(roots, count, simd.sqrt(weights), is_kept)
        count = shuffles.append(chosen, count, simd.positions() + at, is_kept)
    return count


@helper
def _add(panels: np.ndarray, i: int, j: int, amount: float) -> None:
    panels[np.uint64(j) // np.uint64(LANES), np.uint64(i), np.uint64(j) % np.uint64(LANES)] += (
        amount
    )


@kernel
def _assemble(
    grams: np.ndarray,
    pairs: np.ndarray,
    scales: Scales,
    penalties: tuple[float, float],
    blur: float,
    gradient: np.ndarray,
    panels: np.ndarray,
    ridge: np.ndarray,
    vector: np.ndarray,
) -> None:
    """Pose the system in scaled coordinates: its upper triangle, a ridge, and the right side."""
    (vectors, size), (origin, scale), (alpha, bias_alpha) = gradient.shape, scales, penalties
    for at in range(len(grams)):
        pair, gram = pairs[at * len(pairs) // len(grams)], grams[at]
        a, b = pair[0] * size, pair[1] * size
        for j in range(size):
            for i in range(j + 1):
                value = np.float64(gram[j // LANES, i, j % LANES])
                _add(panels, a + i, a + j, value)
                if a != b:
                    _add(panels, b + i, b + j, value)
                    _add(panels, a + i, b + j, -value)
                    _add(panels, a + j, b + i, -value * (i != j))
    for j in range(size):
        largest = 0.0
        for k in range(vectors):
            at = k * size + j
            diagonal = panels[at // LANES, at, at % LANES]
            ridge[at], largest = blur * diagonal + 1e-30, max(largest, diagonal)
            _add(panels, at, at, alpha * scale[j] ** 2 * (j < size - 1))
            vector[at] = (origin[j] * gradient[k, -1] * (j < size - 1) - gradient[k, j]) * scale[j]
        # Moving all classes alike changes no probability. Stiffen that direction, which is unused.
        for b in range(vectors if vectors > 1 else 0):
            for a in range(b + 1):
                _add(panels, a * size + j, b * size + j, largest / vectors)
        for i in range(j + 1 if bias_alpha else 0):  # the true bias depends on every weight
            _add(panels, i, j, bias_alpha * origin[i] * scale[i] * origin[j] * scale[j])


@kernel
def _unscale(
    vector: np.ndarray, scales: Scales, factor: np.ndarray, ridge: np.ndarray, step: np.ndarray
) -> bool:
    """Fill in `step`, and return whether some pivot was little more than rounding."""
    (vectors, size), is_blurred = step.shape, False
    for k in range(vectors):
        bias = 0.0
        for j in range(size):
            at = k * size + j
            step[k, j] = vector[at] * scales.scale[j]
            bias -= step[k, j] * scales.origin[j]
            is_blurred |= ridge[at] > 1e-29 and factor[at, at] ** 2 < 8 * ridge[at]
        step[k, -1] = bias
    for j in range(size if vectors > 1 else 0):
        mean = 0.0
        for k in range(vectors):
            mean += step[k, j] / vectors
        for k in range(vectors):
            step[k, j] -= mean
    return is_blurred
