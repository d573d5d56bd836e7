"""The softmax model, and its loss and gradient in one pass over the rows.

The objective is the weighted mean of -log p(class) + alpha/2·‖W‖², with a free bias. With two
classes the optimum is W = (-u/2, u/2), so solvers work on u alone, whose penalty is half as large.
"""

from typing import Any

import numpy as np
from scipy.special import softmax

from mlbench.algorithms.linear.model import LinearClassifier, two_class_probabilities
from mlbench.algorithms.linear.scores import as_panels
from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.margins import LogisticLoss
from mlbench.algorithms.linear.smooth.pointwise import NO_CLASS, SOFTMAX, softmax_losses
from mlbench.kernels.jit import helper, kernel
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import Panels, multiply, padded
from mlbench.kernels.rows import Csr, Rows
from mlbench.kernels.vectors import elementary, shuffles, simd
from mlbench.kernels.vectors.lanes import add_rows, from_panels, lanes_dot, zero_panels
from mlbench.kernels.vectors.simd import LANES

_ROWS_AT_ONCE = 48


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
    lanes = np.full(padded(len(bias)), NO_CLASS, dtype)
    lanes[: len(bias)] = bias
    return lanes


def softmax_loss(
    rows: Rows, labels: np.ndarray, weights: np.ndarray, classes: int, alpha: float
) -> Loss:
    vectors, alpha = solved_vectors(classes, alpha)
    if classes == 2:
        return LogisticLoss(rows, labels, weights, alpha)
    return _SoftmaxLoss(rows, labels, weights, vectors, alpha)


class _SoftmaxLoss(Loss):
    kind = SOFTMAX

    def curvatures(self) -> np.ndarray:
        return self._by_class(as_couplings=False)

    def couplings(self) -> np.ndarray:
        return self._by_class(as_couplings=True)

    def _by_class(self, as_couplings: bool) -> np.ndarray:
        out = np.empty((self.vectors, len(self.shares)))
        by_row = self.labels, self.shares, self._residuals
        over_range(_curvatures, len(self.shares), by_row, as_couplings, out, cost=50 * len(out))
        return out

    def _model(self, point: np.ndarray) -> tuple[Panels, np.ndarray]:
        dtype = self.rows.dtype
        return as_panels(point[:, :-1].T, dtype), padded_bias(point[:, -1], dtype)

    def _block_sums(
        self, coef: Panels, bias: np.ndarray, is_product: bool, start: int, stop: int
    ) -> tuple[float, np.ndarray]:
        sums = zero_panels(self.vectors, self.rows.shape[1] + 1, self.rows.dtype)
        out = np.empty_like(self._residuals) if is_product else self._residuals
        by_row, run = (self.labels, self.shares, self._residuals), np.arange(start, stop)
        scratch = np.empty((self.vectors, LANES), out.dtype)
        flags = is_product, isinstance(self.rows, Csr)
        return _softmax_pass(self.rows, run, by_row, (coef, bias), out, sums, scratch, flags), sums

    def _as_point(self, sums: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(from_panels(sums, self.vectors).T)


@helper
def to_residuals(
    scores: np.ndarray, bias: np.ndarray, label: int, weight: float, out: np.ndarray
) -> tuple[float, float]:
    """out = weight · (softmax(scores + bias) - one-hot label). `out` may be `scores`.

    The loss is the first result plus log1p of the second, which keeps the digits of a tiny loss.
    """
    own, top = scores[label] + bias[label], simd.cast(NO_CLASS, scores)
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


@helper
def _side_by_side(
    scores: np.ndarray,
    bias: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    by_class: np.ndarray,
) -> float:
    """`to_residuals` for up to 16 rows, one in each lane. Returns their weighted loss."""
    count = min(LANES, len(scores))
    label, weights = simd.load_first(labels, 0, count), simd.load_first(shares, 0, count)
    for k in range(len(by_class)):
        simd.store(by_class, (k, 0), shuffles.gather_run(scores[:, k]) + bias[k])
    losses = softmax_losses(by_class, label, weights)
    for i in range(count):
        for k in range(len(by_class)):
            scores[i, k] = by_class[k, i]
    return simd.total(weights * simd.cast(losses, weights))


@helper
def _masses(residuals: np.ndarray, at: int, label: int, share: float) -> Any:
    """share · p, for 16 classes."""
    some = simd.load(residuals, at)
    return simd.select(simd.positions() == label - at, some + share, some)


@helper
def _to_product(
    scores: np.ndarray, bias: np.ndarray, label: int, share: float, residuals: np.ndarray
) -> None:
    """Multiply a row's scores by its Hessian: share · (diag(p) - p·pᵀ)."""
    mean = simd.cast(0, scores)
    for at in range(0, len(bias), LANES):
        masses = _masses(residuals, at, label, share)
        mean = simd.fma(masses, simd.load(scores, at) + simd.load(bias, at), mean)
    middle = simd.total(mean) / share if share else 0.0
    for at in range(0, len(bias), LANES):
        masses = _masses(residuals, at, label, share)
        simd.store(scores, at, masses * (simd.load(scores, at) + simd.load(bias, at) - middle))


@kernel
def _softmax_pass(
    rows: Rows,
    run: np.ndarray,
    by_row: tuple[np.ndarray, np.ndarray, np.ndarray],
    model: tuple[Panels, np.ndarray],
    out: np.ndarray,
    sums: np.ndarray,
    scratch: np.ndarray,
    flags: tuple[bool, bool],
) -> float:
    """Rows are taken a few at a time, so that they are still cached for the gradient."""
    (labels, shares, residuals), (coef, bias), (is_product, is_sparse) = by_row, model, flags
    width, loss = rows.shape[1], 0.0
    for first in range(0, len(run), _ROWS_AT_ONCE):
        some = run[first : first + _ROWS_AT_ONCE]
        start, stop = some[0], some[-1] + 1
        if is_sparse:
            for p in range(len(sums)):
                for i in range(start, stop):
                    simd.store(out, (i, p * LANES), lanes_dot(rows, i, coef.values, p))
        else:
            multiply(rows, some, coef, out[start:stop])
        for i in range(start, stop if is_product else start):
            _to_product(out[i], bias, labels[i], shares[i], residuals[i])
        for i in range(start, start if is_product else stop, LANES):
            loss += _side_by_side(out[i:stop], bias, labels[i:stop], shares[i:stop], scratch)
        for p in range(len(sums)):
            add_rows(rows, start, stop, out, sums, p, width)
            of_bias = simd.cast(0, sums)
            for i in range(start, stop):
                of_bias += simd.load(out, (i, p * LANES))
            simd.store(sums, (p, width, 0), simd.load(sums, (p, width, 0)) + of_bias)
    return loss


@kernel
def _curvatures(
    by_row: tuple[np.ndarray, np.ndarray, np.ndarray],
    as_couplings: bool,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    labels, shares, residuals = by_row
    for i in range(start, stop):
        inverse = 1 / shares[i] if shares[i] else 0.0
        root = np.sqrt(inverse)
        for k in range(len(out)):
            size = abs(residuals[i, k])  # share · p, or share · (1 - p) for the row's own class
            out[k, i] = size * (root if as_couplings else max(1 - size * inverse, 0.0))
        if as_couplings:
            out[labels[i], i] = max(shares[i] * root - out[labels[i], i], 0.0)
