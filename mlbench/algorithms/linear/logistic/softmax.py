"""The softmax model, and its loss and gradient in one pass over the rows.

The objective is the weighted mean of -log p(class) + alpha/2·‖W‖², with a free bias. With two
classes the optimum is W = (-u/2, u/2), so solvers work on u alone, whose penalty is half as large.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from mlbench.algorithms.linear.model import LinearClassifier, two_class_probabilities
from mlbench.algorithms.linear.scores import as_panels
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, aligned_empty, multiply, padded
from mlbench.kernels.rows import Csr, Rows, row_add, row_cost, row_dot
from mlbench.kernels.vectors import elementary, simd
from mlbench.kernels.vectors.lanes import add_rows, from_panels, lanes_dot, zero_panels
from mlbench.kernels.vectors.simd import LANES

_NO_CLASS = -1e30  # the bias of a lane that only fills up a vector
_ROWS_AT_ONCE = 48
_MOST_BLOCKS = 16
_VALUES_A_BLOCK = 200_000


class SoftmaxClassifier(LinearClassifier):
    """`coef_` has a row for each class, even when there are two."""

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return two_class_probabilities(scores) if scores.ndim == 1 else softmax(scores, 1)

    def _models(self) -> tuple[np.ndarray, np.ndarray]:
        if len(self.classes_) == 2:
            return np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        return self.coef_, self.intercept_

    def _keep(self, coef: np.ndarray, intercept: np.ndarray) -> None:
        """The inverse of `_models`."""
        if len(self.classes_) == 2:
            coef, intercept = np.vstack([-coef, coef]) / 2, np.hstack([-intercept, intercept]) / 2
        self.coef_, self.intercept_ = np.ascontiguousarray(coef), intercept.copy()


def solved_vectors(classes: int, alpha: float) -> tuple[int, float]:
    """How many weight vectors a solver works on, and their penalty."""
    return (1, alpha / 2) if classes == 2 else (classes, float(alpha))


def padded_bias(bias: np.ndarray, dtype: Any) -> np.ndarray:
    lanes = np.full(padded(len(bias)), _NO_CLASS, dtype)
    lanes[: len(bias)] = bias
    return lanes


def block_rows(rows: Rows) -> int:
    """Rows to a partial sum: enough to be worth the sum's own memory, whatever the threads."""
    count, width = rows.shape
    blocks = int(count * (row_cost(rows) + LANES) / max(_VALUES_A_BLOCK, 50 * width))
    return -(-count // min(_MOST_BLOCKS, max(1, blocks - blocks % 2)))


class SoftmaxLoss:
    """The objective at a point of shape (vectors, columns + 1), whose last column is the bias."""

    def __init__(
        self, rows: Rows, labels: np.ndarray, weights: np.ndarray, classes: int, alpha: float
    ) -> None:
        self.labels, self.shares = labels, weights / weights.sum()
        self.vectors, self.alpha = solved_vectors(classes, alpha)
        self.binary = classes == 2
        self.passes = 0
        self._numbers = np.arange(len(labels))
        self.use(rows)

    def use(self, rows: Rows) -> None:
        """Read these rows from now on."""
        self.rows, self._block = rows, block_rows(rows)
        lanes = 1 if self.binary else padded(self.vectors)
        self._residuals = aligned_empty((len(self.labels), lanes), rows.dtype)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective and its gradient."""
        self.passes += 1
        coef, bias, dtype = point[:, :-1], point[:, -1], self.rows.dtype
        block_sums: Callable[..., tuple[float, np.ndarray]]
        if self.binary:
            block_sums, model = self._binary_sums, (coef[0].astype(dtype), bias[0])
        else:
            block_sums, model = self._sums, (as_panels(coef.T, dtype), padded_bias(bias, dtype))
        cost = (row_cost(self.rows) + LANES) * (4 if self.binary else padded(self.vectors))
        blocks = over_range(block_sums, len(self.labels), *model, cost=cost, block=self._block)
        total = blocks[0][1].astype(np.float64)
        for _, sums in blocks[1:]:
            total += sums
        gradient = total[None] if self.binary else from_panels(total, self.vectors).T.copy()
        gradient[:, :-1] += self.alpha * coef
        penalty = self.alpha / 2 * np.square(coef).sum()
        return float(sum(loss for loss, _ in blocks) + penalty), gradient

    def curvatures(self) -> np.ndarray:
        """Each row's share of p(1 - p) at the latest point, of shape (vectors, rows)."""
        curvatures = np.empty((self.vectors, len(self.shares)))
        _curvatures(self._residuals, self.shares, curvatures)
        return curvatures

    def _sums(self, coef: Panels, bias: np.ndarray, start: int, stop: int) -> tuple[float, Any]:
        sums = zero_panels(self.vectors, self.rows.shape[1] + 1, self.rows.dtype)
        loss = _softmax_pass(
            self.rows,
            self._numbers[start:stop],
            (self.labels, self.shares),
            (coef, bias),
            self._residuals,
            sums,
            isinstance(self.rows, Csr),
        )
        return loss, sums

    def _binary_sums(self, coef: Any, bias: float, start: int, stop: int) -> tuple[float, Any]:
        sums = np.zeros(len(coef) + 1, coef.dtype)
        targets, residuals = (self.labels, self.shares), self._residuals[:, 0]
        loss = _binary_pass(self.rows, targets, coef, bias, residuals, sums, start, stop)
        return loss, sums


@helper
def to_residuals(
    scores: np.ndarray, bias: np.ndarray, label: int, weight: float, out: np.ndarray
) -> tuple[float, float]:
    """out = weight · (softmax(scores + bias) - one-hot label). `out` may be `scores`.

    The loss is the first result plus log1p of the second, which keeps the digits of a tiny loss.
    """
    own, top = scores[label] + bias[label], simd.cast(_NO_CLASS, scores)
    for at in range(0, len(bias), LANES):
        top = simd.maximum(top, simd.load(scores, at) + simd.load(bias, at))
    highest = simd.largest(top)
    every = rivals = simd.cast(0, scores)
    for at in range(0, len(bias), LANES):
        odds = elementary.exp(simd.load(scores, at) + simd.load(bias, at) - highest)
        simd.store(out, at, odds)
        every += odds
        rivals += simd.select(simd.positions() == label - at, 0, odds)
    # The rivals' sum keeps its digits where p - 1 would cancel.
    total, against = simd.total(every), simd.total(rivals)
    for at in range(0, len(bias), LANES):
        odds = simd.select(simd.positions() == label - at, -against, simd.load(out, at))
        simd.store(out, at, odds * (weight / total))
    return highest - own, against if own == highest else total - 1


@kernel
def _softmax_pass(
    rows: Rows,
    run: np.ndarray,
    targets: tuple[np.ndarray, np.ndarray],
    model: tuple[Panels, np.ndarray],
    residuals: np.ndarray,
    sums: np.ndarray,
    sparse: bool,
) -> float:
    """Rows are taken a few at a time, so that they are still cached for the gradient."""
    (labels, shares), (coef, bias) = targets, model
    width, loss = rows.shape[1], 0.0
    for first in range(0, len(run), _ROWS_AT_ONCE):
        some = run[first : first + _ROWS_AT_ONCE]
        start, stop = some[0], some[-1] + 1
        if sparse:
            for p in range(len(sums)):
                for i in range(start, stop):
                    simd.store(residuals, (i, p * LANES), lanes_dot(rows, i, coef.values, p))
        else:
            multiply(rows, some, coef, residuals[start:stop])
        for i in range(start, stop):
            gap, rest = to_residuals(residuals[i], bias, labels[i], shares[i], residuals[i])
            loss += shares[i] * (gap + np.log1p(rest))
        for p in range(len(sums)):
            add_rows(rows, start, stop, residuals, sums, p, width)
            of_bias = simd.cast(0, sums)
            for i in range(start, stop):
                of_bias += simd.load(residuals, (i, p * LANES))
            simd.store(sums, (p, width, 0), simd.load(sums, (p, width, 0)) + of_bias)
    return loss


@kernel
def _binary_pass(
    rows: Rows,
    targets: tuple[np.ndarray, np.ndarray],
    coef: np.ndarray,
    bias: float,
    residuals: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> float:
    labels, shares = targets
    loss = of_bias = 0.0
    for first in range(start, stop, LANES):
        count = min(LANES, stop - first)
        for i in range(first, first + count):
            residuals[i] = row_dot(rows, i, coef)
        signs = simd.cast(2 * simd.load_first(labels, first, count) - 1, coef)
        weights = simd.load_first(shares, first, count)
        margins = signs * (simd.load_first(residuals, first, count) + bias)
        odds = elementary.exp(0 - simd.absolute(margins))
        total = 1 + odds
        lost = odds - (total - 1)  # to rounding: all of the loss, for a row far from the boundary
        losses = elementary.log(total) + lost - simd.minimum(margins, 0)
        loss += simd.total(weights * simd.cast(losses, weights))
        slopes = signs * simd.cast(weights, coef) * simd.select(margins > 0, odds, 1) / (0 - total)
        simd.store_first(residuals, first, slopes, count)
        of_bias += simd.total(slopes)
        for i in range(first, first + count):
            row_add(rows, i, residuals[i], sums)
    sums[-1] = of_bias
    return loss


@kernel
def _curvatures(residuals: np.ndarray, shares: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(shares)):
        inverse = 1 / shares[i] if shares[i] else 0.0
        for k in range(len(out)):
            size = abs(residuals[i, k])  # share · p, or share · (1 - p) for the row's own class
            out[k, i] = size * max(1 - size * inverse, 0.0)
