"""Losses of one weight vector, and their gradients, in one pass over the rows."""

from typing import Any

import numpy as np

from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.pointwise import LOGISTIC, SQUARED, SQUARED_HINGE, margin_loss
from mlbench.kernels.jit import Compiled, helper_by_type, kernel
from mlbench.kernels.rows import Rows, is_dense, row_add, row_cost, row_dot
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_QUADRATIC = -1  # the kind of loss whose gradient is a product with the Hessian
_MOST_ROWS_AT_ONCE, _CACHED_VALUES = 64, 32_000


class _MarginLoss(Loss):
    """It keeps each row's curvature where `Loss` has room for a residual."""

    binary = True

    def curvatures(self) -> np.ndarray:
        return self._residuals.T.astype(np.float64)

    def couplings(self) -> np.ndarray:
        return np.sqrt(self._residuals.T)

    def _model(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        return point[0, :-1].astype(self.rows.dtype), point[0, -1]

    def _block_sums(
        self, coef: np.ndarray, bias: float, is_product: bool, start: int, stop: int
    ) -> tuple[float, np.ndarray]:
        together = max(4, min(_MOST_ROWS_AT_ONCE, int(_CACHED_VALUES / (1 + row_cost(self.rows)))))
        sums, scores = np.zeros(len(coef) + 1, coef.dtype), np.empty(together + LANES, coef.dtype)
        by_row = self.labels, self.shares, self._residuals.ravel()
        kind = _QUADRATIC if is_product else self.kind
        return _margin_pass(self.rows, by_row, kind, coef, bias, scores, sums, start, stop), sums

    def _as_point(self, sums: np.ndarray) -> np.ndarray:
        return sums[None]


class LogisticLoss(_MarginLoss):
    """log(1 + exp(-margin)), with a free bias."""

    kind = LOGISTIC

    def __init__(self, rows: Rows, labels: np.ndarray, weights: np.ndarray, alpha: float) -> None:
        super().__init__(rows, labels, weights, 1, alpha)


class SquaredLoss(_MarginLoss):
    """Half the squared error, with a free bias. Its labels are the quantities."""

    kind = SQUARED

    def __init__(self, rows: Rows, targets: np.ndarray, weights: np.ndarray, alpha: float) -> None:
        super().__init__(rows, targets, weights, 1, alpha)


class SquaredHingeLoss(_MarginLoss):
    """max(0, 1 - margin)², with the bias penalised like a weight."""

    kind = SQUARED_HINGE

    def __init__(self, rows: Rows, labels: np.ndarray, weights: np.ndarray, alpha: float) -> None:
        super().__init__(rows, labels, weights, 1, alpha)
        self.bias_alpha = alpha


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
    for first in range(start, stop, len(scores) - LANES):
        last = min(stop, first + len(scores) - LANES)
        for i in range(first, last):
            scores[np.uint64(i - first)] = row_dot(rows, i, coef)
        for i in range(first, last, LANES):
            count = last - i
            values = simd.load_first(scores, i - first, count) + bias
            if kind == _QUADRATIC:
                slopes = values * simd.load_first(curvatures, i, count)
            else:
                weights = simd.load_first(shares, i, count)
                losses, slopes, bends = margin_loss(kind, values, simd.load_first(labels, i, count))
                loss = simd.fma(weights, simd.cast(losses, weights), loss)
                slopes *= simd.cast(weights, coef)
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
                simd.prefetch(rows, (i + last - first, at))
                simd.prefetch(rows, (i + last - first, at + LANES // 2))
                values = simd.load_first(rows, (i, at), left)
                even, odd = odd, simd.fma(values, amounts[np.uint64(i - first)], even)
            simd.store_first(sums, at, even + odd, left)

    def compressed(rows: Any, first: int, last: int, amounts: np.ndarray, sums: np.ndarray) -> None:
        for i in range(first, last):
            if amounts[i - first]:
                row_add(rows, i, amounts[i - first], sums)

    return dense if is_dense(rows) else compressed
