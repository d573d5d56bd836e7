"""Each trick, through the primitives and drivers that the algorithms themselves call."""

from typing import Any

import numpy as np

from mlbench.algorithms.ensemble.sigmoid import fit_sigmoid
from mlbench.algorithms.kmeans.assigner import Assigner
from mlbench.algorithms.kmeans.closest import bracket
from mlbench.algorithms.kmeans.geometry import Centres, Points, prepare_centres, prepare_points
from mlbench.algorithms.kmeans.means import Means
from mlbench.kernels import scaled_vector
from mlbench.kernels.jit import kernel
from mlbench.kernels.products import multiply, pack, padded
from mlbench.kernels.rows import Rows, as_rows, row_add, row_dot, row_norm2, squared_norms
from mlbench.kernels.scaled_vector import ScaledVector
from mlbench.kernels.vectors import elementary, simd
from mlbench.tricks.trick import Trick

ALPHA = 1e-3
CENTRES = 16
PASSES = 10
PRODUCT_ROWS = 600


class ScaledWeights(Trick):
    """One epoch of logistic Pegasos: shrink the weights, add a row, pull them back into a ball."""

    def _compute(self, X: Any) -> np.ndarray:
        weights = scaled_vector.zeros(1, X.shape[1], X.dtype)
        _scaled_pegasos(as_rows(X), weights, *np.zeros((2, simd.LANES), X.dtype))
        return scaled_vector.to_array(weights, 1)[0]


class RowSum(Trick):
    """Add every row to one vector, in place, visiting each stored value once."""

    def _compute(self, X: Any) -> np.ndarray:
        total = np.zeros(X.shape[1])
        _add_rows(as_rows(X), total)
        return total


class SparseStorage(Trick):
    """Passes of a linear learner's dot products and updates. Converting the rows is timed too."""

    _dense = False

    def _compute(self, X: Any) -> np.ndarray:
        weights = np.zeros(X.shape[1], X.dtype)
        _learn_mean(as_rows(X, self._dense), weights)
        return weights


class IncrementalMeans(Trick):
    """Thirty of Lloyd's iterations, with the means changed only by the rows that moved."""

    def _compute(self, X: Any) -> np.ndarray:
        centres, weights = X[:CENTRES].astype(np.float64), np.ones(len(X))
        assigner = Assigner(prepare_points(as_rows(X)), centres)
        means, self.labels_ = Means(as_rows(X), weights, CENTRES), assigner.assign()
        for _ in range(30):
            means = self._carried_over(means, X, weights)
            assigner.reassign(means.transfer(means.moved(self.labels_), self.labels_, centres))
        return centres

    def _carried_over(self, means: Means, X: np.ndarray, weights: np.ndarray) -> Means:
        return means


class CachedNorms(Trick):
    """Each row's squared distance to some centres, one at a time, by a norm and a dot product."""

    def _compute(self, X: Any) -> np.ndarray:
        points, distances2 = prepare_points(as_rows(X)), np.empty((len(X), CENTRES))
        _by_norms(points, prepare_centres(points, X[:CENTRES].astype(np.float64)), distances2)
        return distances2


class FastExpLog(Trick):
    """log(1 + exp(x)) of every value."""

    def _compute(self, X: Any) -> np.ndarray:
        out = np.empty(X.size, X.dtype)
        _softplus(X.ravel(), out)
        return out


class FastPlatt(Trick):
    """Platt's sigmoid, with one column as the scores and another as the labels' noise."""

    _fast_math = True

    def _compute(self, X: Any) -> np.ndarray:
        scores = X[:, 0].astype(np.float64)
        return np.array(fit_sigmoid(scores, scores > X[:, 1], self._fast_math))


class RowOrder(Trick):
    """Every row's squared length, reading the values in the order in which they are stored."""

    def _compute(self, X: Any) -> np.ndarray:
        return squared_norms(as_rows(X))


class BlockedProducts(Trick):
    """Some rows times all rows, copied into panels that are taken a cacheful at a time."""

    def _compute(self, X: Any) -> np.ndarray:
        out = np.empty((PRODUCT_ROWS, padded(len(X))), X.dtype)
        multiply(as_rows(X), np.arange(PRODUCT_ROWS) % len(X), self._packed(as_rows(X)), out)
        return out[:, : len(X)]

    def _packed(self, rows: Rows) -> Any:
        return pack(rows)


@kernel
def _scaled_pegasos(
    rows: Rows, weights: ScaledVector, products: np.ndarray, amounts: np.ndarray
) -> None:
    for i in range(rows.shape[0]):
        step, sign = 1 / (ALPHA * (i + 10_000)), 1 - 2 * (i % 2)
        scaled_vector.multiply(weights, 1 - step * ALPHA)
        scaled_vector.dot(weights, rows, i, products)
        norm2 = row_norm2(rows, i)
        amounts[0] = sign * step / ((1 + np.exp(sign * products[0])) * (1 + norm2))
        scaled_vector.add(weights, rows, i, amounts, products, norm2)
        if scaled_vector.norm2(weights) > 1:
            scaled_vector.multiply(weights, 1 / np.sqrt(scaled_vector.norm2(weights)))


@kernel
def _add_rows(rows: Rows, total: np.ndarray) -> None:
    for i in range(rows.shape[0]):
        row_add(rows, i, 1 / rows.shape[0], total)


@kernel
def _learn_mean(rows: Rows, weights: np.ndarray) -> None:
    for _ in range(PASSES):
        for i in range(rows.shape[0]):
            change = (1 - row_dot(rows, i, weights)) / (10 * rows.shape[1])
            row_add(rows, i, weights.dtype.type(change), weights)


@kernel
def _by_norms(points: Points, centres: Centres, distances2: np.ndarray) -> None:
    for i in range(len(distances2)):
        for j in range(CENTRES):
            low, high = bracket(points, i, centres, j)
            distances2[i, j] = (low + high) / 2


@kernel
def _softplus(values: np.ndarray, out: np.ndarray) -> None:
    for at in range(0, len(values), simd.LANES):
        some = simd.load_first(values, at, len(values) - at)
        simd.store_first(out, at, elementary.log(1 + elementary.exp(some)), len(values) - at)
