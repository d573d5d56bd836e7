"""A loss on a float32 `LaneTable`, which takes a solver most of the way at a fraction of the cost.

The solver then goes on with the true loss, so rounding here can only cost it time.
"""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.pointwise import SOFTMAX, margin_loss, softmax_losses
from mlbench.algorithms.linear.smooth.table import TILE, LaneTable, Scales
from mlbench.kernels.jit import allocating_kernel, helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import aligned_empty
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_PANELS_A_SUM = 512  # at most. Each lane's partial sum is in float32
_NOISE = 2e-7  # in the gradient of a scaled column


class RoughLoss(Loss):
    """It keeps each row's couplings, by vector, where `Loss` has its residuals."""

    def __init__(self, loss: Loss, table: LaneTable) -> None:
        vars(self).update(vars(loss))
        self.kind, self.binary, self.table, self.passes = loss.kind, loss.binary, table, 0
        panels, columns, _ = table.panels.shape
        self._residuals = aligned_empty((self.vectors, panels * LANES), np.float32)
        self._sums = np.empty((2 * -(-panels // (2 * _PANELS_A_SUM)), self.vectors, columns + 1))
        self._cost = 1.5 * self._residuals.size * (columns + 20) / len(self._sums)
        self._steepest = np.inf

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        self.passes += 1
        scales, gradient = self.table.scales, np.empty_like(point)
        problem = self.table, self.labels, self.kind, point, self._residuals, self._sums
        over_range(_sum_parts, len(self._sums), *problem, cost=self._cost)
        penalties = float(self.alpha), float(self.bias_alpha)
        value, self._steepest = _conclude(self._sums, scales, point, penalties, gradient)
        return value, gradient

    @property
    def pass_cost(self) -> float:
        return 10 * self.table.panels.size * self.vectors

    def is_exhausted(self) -> bool:
        return self._steepest < _NOISE

    def curvatures(self) -> np.ndarray:
        couplings = self.couplings()[:, : len(self.labels)].astype(np.float64)
        if self.binary:
            return np.square(couplings, out=couplings)
        return couplings * (couplings.sum(axis=0) - couplings)

    def couplings(self) -> np.ndarray:
        return self._residuals


@allocating_kernel
def _sum_parts(
    table: LaneTable,
    labels: np.ndarray,
    kind: int,
    point: np.ndarray,
    couplings: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Each part's gradient in scaled coordinates. Its loss follows the first vector's."""
    (origin, scale), (vectors, size), columns = table.scales, point.shape, table.panels.shape[1]
    coef = np.zeros((vectors, columns), np.float32)
    for k in range(vectors):
        bias = point[k, -1]
        for j in range(size - 1):
            coef[k, j], bias = point[k, j] / scale[j], bias + point[k, j] * origin[j]
        coef[k, size - 1] = bias
    scores = np.empty((TILE, vectors, LANES), np.float32)
    tiles = len(table.panels) // TILE
    for part in range(start, stop):
        lanes = np.zeros((vectors, columns, LANES), np.float32)
        first, last = tiles * part // len(sums) * TILE, tiles * (part + 1) // len(sums) * TILE
        loss = _rough_pass(table, labels, kind, coef, (scores, couplings, lanes), first, last)
        for k in range(vectors):
            for j in range(columns):
                sums[part, k, j] = simd.total(simd.cast(simd.load(lanes, (k, j, 0)), sums))
        sums[part, 0, columns] = loss


@kernel
def _rough_pass(
    table: LaneTable,
    labels: np.ndarray,
    kind: int,
    coef: np.ndarray,
    out: Any,
    start: int,
    stop: int,
) -> float:
    panels, (scores, couplings, sums), loss = table.panels, out, simd.cast(0, np.float64)
    for p in range(start, stop, TILE):
        for k in range(len(coef)):
            a = b = c = d = simd.cast(0, panels)
            for j in range(np.uint64(coef.shape[1])):
                a = simd.fma(simd.load(panels, (p, j, 0)), coef[k, j], a)
                b = simd.fma(simd.load(panels, (p + 1, j, 0)), coef[k, j], b)
                c = simd.fma(simd.load(panels, (p + 2, j, 0)), coef[k, j], c)
                d = simd.fma(simd.load(panels, (p + 3, j, 0)), coef[k, j], d)
            for q, some in enumerate((a, b, c, d)):
                simd.store(scores, (q, k, 0), some)
        losses = simd.cast(0, panels)
        for q in range(TILE):
            at = (p + q) * LANES
            own, shares = simd.load_first(labels, at, len(labels) - at), simd.load(table.shares, at)
            losses += shares * _to_slopes(kind, scores[q], own, shares, couplings, at)
        loss += simd.cast(losses, loss)
        for k in range(len(coef)):
            a, b = simd.load(scores, (0, k, 0)), simd.load(scores, (1, k, 0))
            c, d = simd.load(scores, (2, k, 0)), simd.load(scores, (3, k, 0))
            for j in range(np.uint64(coef.shape[1])):
                total = simd.fma(simd.load(panels, (p, j, 0)), a, simd.load(sums, (k, j, 0)))
                total = simd.fma(simd.load(panels, (p + 1, j, 0)), b, total)
                total = simd.fma(simd.load(panels, (p + 2, j, 0)), c, total)
                total = simd.fma(simd.load(panels, (p + 3, j, 0)), d, total)
                simd.store(sums, (k, j, 0), total)
    return simd.total(loss)


@helper
def _to_slopes(
    kind: int, scores: np.ndarray, labels: Any, shares: Any, couplings: np.ndarray, at: int
) -> Any:
    """Turn 16 rows' scores into weighted slopes, and keep their couplings. Returns their losses."""
    if kind != SOFTMAX:
        losses, slopes, bends = margin_loss(kind, simd.load(scores, (0, 0)), labels)
        simd.store(scores, (0, 0), shares * slopes)
        simd.store(couplings, (0, at), simd.sqrt(shares * bends))
        return losses
    losses = softmax_losses(scores, labels, shares)
    inverse_roots = simd.select(shares > 0, 1 / simd.sqrt(shares), 0)
    for k in range(len(scores)):
        masses = simd.load(scores, (k, 0)) + simd.select(labels == k, shares, 0)
        masses = simd.select(masses > 1e-9 * shares, masses, 0)  # products would be subnormal
        simd.store(couplings, (k, at), masses * inverse_roots)
    return losses


@kernel
def _conclude(
    sums: np.ndarray,
    scales: Scales,
    point: np.ndarray,
    penalties: tuple[float, float],
    gradient: np.ndarray,
) -> tuple[float, float]:
    """Fill in the gradient. Returns the objective, and the largest slope along a scaled column."""
    (vectors, size), (origin, scale), value, steepest = point.shape, scales, 0.0, 0.0
    for part in range(len(sums)):
        value += sums[part, 0, -1]
    for k in range(vectors):
        of_bias = 0.0
        for j in range(size - 1, -1, -1):
            slope, alpha = 0.0, penalties[1] if j == size - 1 else penalties[0]
            for part in range(len(sums)):
                slope += sums[part, k, j]
            if j == size - 1:
                of_bias = slope
            else:
                slope = slope / scale[j] + origin[j] * of_bias
            gradient[k, j] = slope + alpha * point[k, j]
            value += alpha * point[k, j] ** 2 / 2
            steepest = max(steepest, abs(gradient[k, j]) * scale[j])
    return value, steepest
