"""Two-class losses of one weight vector, and their gradients, in one pass over the rows."""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.kernels.jit import Compiled, helper, helper_by_type, kernel
from mlbench.kernels.rows import Rows, is_dense, row_add, row_dot
from mlbench.kernels.vectors import elementary, simd
from mlbench.kernels.vectors.simd import LANES

_LOGISTIC, _SQUARED_HINGE, _QUADRATIC = range(3)
_ROWS_AT_ONCE = 64


class _MarginLoss(Loss):
    """Labels are 0 and 1. It keeps each row's curvature where `Loss` has room for a residual."""

    binary = True
    _kind: int

    def curvatures(self) -> np.ndarray:
        return self._residuals.T.astype(np.float64)

    def couplings(self) -> np.ndarray:
        return np.sqrt(self._residuals.T)

    def _model(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        return point[0, :-1].astype(self.rows.dtype), point[0, -1]

    def _block_sums(
        self, coef: np.ndarray, bias: float, is_product: bool, start: int, stop: int
    ) -> tuple[float, np.ndarray]:
        sums, scores = np.zeros(len(coef) + 1, coef.dtype), np.empty(_ROWS_AT_ONCE, coef.dtype)
        by_row = self.labels, self.shares, self._residuals.ravel()
        kind = _QUADRATIC if is_product else self._kind
        return _margin_pass(self.rows, by_row, kind, coef, bias, scores, sums, start, stop), sums

    def _as_point(self, sums: np.ndarray) -> np.ndarray:
        return sums[None]


class LogisticLoss(_MarginLoss):
    """log(1 + exp(-margin)), with a free bias."""

    _kind = _LOGISTIC

    def __init__(self, rows: Rows, labels: np.ndarray, weights: np.ndarray, alpha: float) -> None:
        super().__init__(rows, labels, weights, 1, alpha)


class SquaredHingeLoss(_MarginLoss):
    """max(0, 1 - margin)², with the bias penalised like a weight."""

    _kind = _SQUARED_HINGE

    def __init__(self, rows: Rows, labels: np.ndarray, weights: np.ndarray, alpha: float) -> None:
        super().__init__(rows, labels, weights, 1, alpha)
        self.bias_alpha = alpha


@helper
def _logistic(margins: Any) -> tuple[Any, Any, Any]:
    """The loss, minus its slope, and its curvature."""
    odds = elementary.exp(0 - simd.absolute(margins))
    total = 1 + odds
    lost = odds - (total - 1)  # to rounding: all of the loss, for a row far from the boundary
    losses, larger = elementary.log(total) + lost - simd.minimum(margins, 0), 1 / total
    smaller = odds * larger
    return losses, simd.select(margins > 0, smaller, larger), smaller * larger


@helper
def _squared_hinge(margins: Any) -> tuple[Any, Any, Any]:
    short = simd.maximum(1 - margins, 0)
    return short * short, short + short, simd.select(short > 0, simd.cast(2, short), 0)


@kernel
def _margin_pass(
    rows: Rows,
    by_row: tuple[np.ndarray, np.ndarray, np.ndarray],
    kind: int,
    coef: np.ndarray,
    bias: float,
    scores: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> float:
    """Rows are taken a few at a time, so that they are still cached for the gradient."""
    labels, shares, curvatures = by_row
    loss = of_bias = simd.cast(0, shares)
    for first in range(start, stop, _ROWS_AT_ONCE):
        last = min(stop, first + _ROWS_AT_ONCE)
        for i in range(first, last):
            scores[np.uint64(i - first)] = row_dot(rows, i, coef)
        for i in range(first, last, LANES):
            count = last - i
            values = simd.load_first(scores, i - first, count) + bias
            if kind == _QUADRATIC:
                slopes = values * simd.load_first(curvatures, i, count)
            else:
                signs = simd.cast(2 * simd.load_first(labels, i, count) - 1, coef)
                weights = simd.load_first(shares, i, count)
                if kind == _LOGISTIC:
                    losses, pulls, bends = _logistic(signs * values)
                else:
                    losses, pulls, bends = _squared_hinge(signs * values)
                loss = simd.fma(weights, simd.cast(losses, weights), loss)
                slopes = (0 - signs) * simd.cast(weights, coef) * pulls
                simd.store_first(curvatures, i, simd.cast(weights, coef) * bends, count)
            simd.store(scores, i - first, slopes)
            of_bias += simd.cast(slopes, of_bias)
        _add_rows(rows, first, last, scores, sums)
    sums[-1] = simd.total(of_bias)
    return simd.total(loss)


@helper_by_type
def _add_rows(rows: Any, first: Any, last: Any, amounts: Any, sums: Any) -> Compiled:
    def dense(rows: Any, first: int, last: int, amounts: np.ndarray, sums: np.ndarray) -> None:
        width = rows.shape[1]
        for at in range(0, width, LANES):
            left = width - at
            even, odd = simd.load_first(sums, at, left), simd.cast(0, sums)
            for i in range(first, last):
                simd.prefetch(rows, (i + _ROWS_AT_ONCE, at))
                simd.prefetch(rows, (i + _ROWS_AT_ONCE, at + LANES // 2))
                values = simd.load_first(rows, (i, at), left)
                even, odd = odd, simd.fma(values, amounts[np.uint64(i - first)], even)
            simd.store_first(sums, at, even + odd, left)

    def compressed(rows: Any, first: int, last: int, amounts: np.ndarray, sums: np.ndarray) -> None:
        for i in range(first, last):
            if amounts[i - first]:
                row_add(rows, i, amounts[i - first], sums)

    return dense if is_dense(rows) else compressed
