"""Softmax regression by stochastic gradient descent, one row a step.

Minimises the weighted mean softmax loss + alpha/2·‖W‖², with a free bias. The weights are a scaled
vector, so the penalty's shrinking is free and a step costs the row's non-zeros. Its running norm
keeps them inside the ball that must hold the optimum.

Bottou, "Stochastic gradient descent tricks", 2012.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from mlbench.algorithms.base import COUNT, NOT_NEGATIVE
from mlbench.algorithms.linear.logistic.softmax import (
    SoftmaxClassifier,
    padded_bias,
    softmax_loss,
    solved_vectors,
    to_residuals,
)
from mlbench.algorithms.validation import checked_weights, draw_seed
from mlbench.kernels import random, scaled_vector
from mlbench.kernels.jit import kernel
from mlbench.kernels.rows import Rows, prefetch_ahead, squared_norms
from mlbench.kernels.scaled_vector import ScaledVector
from mlbench.kernels.vectors import simd
from mlbench.kernels.vectors.simd import LANES

_FIRST_STEP = 4.0  # over the mean squared length of a row
_FIRST_BIAS_STEP = 0.1
_STEADY_STEPS = 10_000  # after these, the step falls as 1 / √t
_LONG_ROW = 64  # dense rows this long fill whole SIMD vectors by themselves
_NO_SCORES = np.empty((0, 0))


class _Schedule(NamedTuple):
    mean_norm2: float
    mean_weight: float
    alpha: float
    largest_norm2: float  # of the optimum, whose penalty cannot exceed the loss at zero
    taken: int
    horizon: float  # the step falls in a line to zero here


class SgdLogistic(SoftmaxClassifier):
    """`max_iter` is the number of epochs. The step size follows from the rows' lengths."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "alpha": [NOT_NEGATIVE],
        "max_iter": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(self, alpha: float = 1e-4, max_iter: int = 10, random_state: Any = None) -> None:
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> SgdLogistic:
        rows, labels = self._training_set(X, y)
        weights = checked_weights(sample_weight, labels)
        self._begin(rows)
        self._learn(rows, labels, weights, self.max_iter, horizon=self.max_iter * len(labels))
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> SgdLogistic:
        """One more epoch, on these rows. The first call must name all the `classes`."""
        rows, labels, first = self._next_batch(X, y, classes)
        weights = checked_weights(sample_weight, labels)
        if first:
            self._begin(rows)
        self._learn(rows, labels, weights)
        return self

    def score_then_learn(self, X: Any, y: Any, classes: Any = None) -> np.ndarray:
        """`partial_fit` in the order given, returning each row's class scores before its step."""
        rows, labels, first = self._next_batch(X, y, classes)
        if first:
            self._begin(rows)
        scores = np.zeros((len(labels), len(self.classes_)))
        self._learn(rows, labels, np.ones(len(labels)), scores=scores)
        return scores

    def _begin(self, rows: Rows) -> None:
        vectors, width = solved_vectors(len(self.classes_), self.alpha)[0], rows.shape[1]
        side_by_side = vectors > 1 and not (self._dense and width >= _LONG_ROW)
        self._weights = scaled_vector.zeros(vectors, width, rows.dtype, side_by_side)
        self._bias = padded_bias(np.zeros(vectors), rows.dtype)
        self._random = random.new_state(draw_seed(self.random_state))
        self._seen = np.zeros(3)  # rows, their weight, and their weighted squared length
        self.n_iter_, self.work_ = 0, {"epochs": 0, "steps": 0}

    def _learn(
        self,
        rows: Rows,
        labels: np.ndarray,
        weights: np.ndarray,
        epochs: int = 1,
        horizon: float = np.inf,
        scores: np.ndarray = _NO_SCORES,
    ) -> None:
        classes, norms = len(self.classes_), squared_norms(rows)
        vectors, alpha = solved_vectors(classes, self.alpha)
        self._seen += len(labels), weights.sum(), (weights * norms).sum()
        count, weight, norm2 = self._seen
        largest = 2 * np.log(classes) / alpha if alpha else np.inf
        order, scratch = np.arange(len(labels)), np.zeros((2, len(self._bias)), self._bias.dtype)
        examples = np.column_stack([labels, weights, norms])
        for _ in range(epochs):
            taken = self.work_["steps"]
            means = (norm2 / weight or 1.0, weight / count)
            schedule = _Schedule(*means, alpha, largest, taken, float(horizon))
            model = (self._weights, self._bias, classes == 2)
            _epoch(rows, examples, order, self._random, schedule, model, scratch, scores)
            self.n_iter_ += 1
            self.work_ = {"epochs": self.n_iter_, "steps": taken + len(labels)}
        coef, bias = scaled_vector.to_array(self._weights, vectors), self._bias[:vectors]
        self._keep(coef, bias.astype(np.float64))
        loss = softmax_loss(rows, labels, weights, classes, self.alpha)
        self.objective_ = loss(np.column_stack([coef, bias]))[0]


@kernel
def _epoch(
    rows: Rows,
    examples: np.ndarray,
    order: np.ndarray,
    state: np.ndarray,
    schedule: _Schedule,
    model: tuple[ScaledVector, np.ndarray, bool],
    scratch: np.ndarray,
    scores: np.ndarray,
) -> None:
    """`examples` holds each row's label, weight and squared length, in one cache line.

    Given room for `scores`, it takes the rows in order and fills it.
    """
    weights, bias, binary = model
    products, amounts = scratch[0], scratch[1]
    first_inverse = schedule.mean_norm2 / _FIRST_STEP
    if not len(scores):
        random.shuffle(state, order)
    for position in range(len(order)):
        prefetch_ahead(rows, order, position)
        simd.prefetch(examples, (order[min(position + 4, len(order) - 1)], 1))
        i, t = order[position], schedule.taken + position
        label, weight, norm2 = int(examples[i, 0]), examples[i, 1], examples[i, 2]
        taper, slowing = 1 - t / schedule.horizon, np.sqrt(1 + t / _STEADY_STEPS)
        step = taper / (first_inverse * slowing + schedule.alpha * (t + 2))
        bias_ratio = _FIRST_BIAS_STEP * taper / (slowing * step)

        scaled_vector.multiply(weights, 1 - step * schedule.alpha)
        scaled_vector.dot(weights, rows, i, products)
        for c in range(binary, scores.shape[1]):  # of two classes, the first scores zero
            scores[i, c] = products[c - binary] + bias[c - binary]
        step *= weight / schedule.mean_weight
        if binary:
            sign = 2 * label - 1
            amounts[0] = sign * step / (1 + np.exp(sign * (products[0] + bias[0])))
            bias[0] += bias_ratio * amounts[0]
        else:
            to_residuals(products, bias, label, -step, amounts)
            for at in range(0, len(bias), LANES):
                moved = simd.fma(simd.load(amounts, at), bias_ratio, simd.load(bias, at))
                simd.store(bias, at, moved)
        scaled_vector.add(weights, rows, i, amounts, products, norm2)
        reached = scaled_vector.norm2(weights)
        if reached > schedule.largest_norm2:
            scaled_vector.multiply(weights, np.sqrt(schedule.largest_norm2 / reached))
