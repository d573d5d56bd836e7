"""Softmax regression by L-BFGS, preconditioned with each class's curvature.

Minimises the weighted mean softmax loss + alpha/2·‖W‖², with a free bias. The preconditioner
changes the path and not the optimum: the stop is tested on the true gradient and duality gap. A fit
that float32 cannot finish goes on in float64.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from mlbench.algorithms.base import COUNT, NOT_NEGATIVE, checked_weights
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.logistic.curvature import Preconditioner
from mlbench.algorithms.linear.logistic.moments import Moments, column_moments
from mlbench.algorithms.linear.logistic.precision import (
    far_origin,
    needs_widening,
    shifted,
    widened,
)
from mlbench.algorithms.linear.logistic.quasi_newton import Iterate, Memory, line_search
from mlbench.algorithms.linear.logistic.softmax import SoftmaxClassifier, SoftmaxLoss
from mlbench.algorithms.linear.logistic.stopping import LEAK_FREE_TOL, StoppingRule
from mlbench.kernels.rows import row_cost

# The curvature falls as rows become well classified, so it is measured again at these iterations.
_MEASURE_AGAIN_AT = (5, 16, 40, 100, 250)
_GRACE = 4
_PATIENCE = 20  # iterations that lower neither the value nor the gradient: rounding has won
_SETTLED_BY = 20  # a warm start's curvature is trusted for this many iterations
_LEAST_MEMORY, _MOST_MEMORY = 10, 100


class LbfgsStart(NamedTuple):
    classes: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray
    alpha: float
    shifted: np.ndarray  # whether each column had its origin moved
    preconditioner: Preconditioner | None


class LbfgsLogistic(SoftmaxClassifier):
    """`tol` bounds the largest entry of the gradient, and 300·`tol` the duality gap as a share
    of the objective; with under four rows a feature, 10·`tol` does."""

    leak_free_tol: ClassVar[float] = LEAK_FREE_TOL
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "alpha": [NOT_NEGATIVE],
        "max_iter": [COUNT],
        "tol": [NOT_NEGATIVE],
    }

    def __init__(self, alpha: float = 1e-4, max_iter: int = 500, tol: float = 1e-4) -> None:
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, start: LbfgsStart | None = None
    ) -> "LbfgsLogistic":
        rows, labels = self._training_set(X, y)
        weights = checked_weights(sample_weight, labels)
        loss = SoftmaxLoss(rows, labels, weights, len(self.classes_), self.alpha)
        moments = self._condition(loss)
        rule, point = StoppingRule(loss, moments, self.tol), self._first_point(loss, start)
        here, self.n_iter_ = Iterate(point, *loss(point)), 0
        self._preconditioner = self._first_preconditioner(loss, moments, start)
        here = self._descend(loss, rule, here, warm=start is not None)
        if not self.converged_ and self.n_iter_ < self.max_iter and loss.rows.dtype == np.float32:
            loss.use(widened(loss.rows))
            here = Iterate(here.point, *loss(here.point))
            self._preconditioner = _measure(loss)
            here = self._descend(loss, rule, here, warm=True)
        coef = here.point[:, :-1]
        self._keep(coef, here.point[:, -1] - self._scores_at_origin(coef))
        self.objective_, self._fitted_alpha = here.value, self.alpha
        self.work_ = {"iterations": self.n_iter_, "passes": loss.passes}
        warn_if_unconverged(self)
        return self

    def warm_state(self, rows: np.ndarray | None = None) -> LbfgsStart:
        """A start for another fit. Weights do not depend on which `rows` it will have."""
        kept = getattr(self, "_preconditioner", None)
        model = (self.classes_, self.coef_, self.intercept_)
        return LbfgsStart(*model, self._fitted_alpha, self._origin != 0, kept)

    def __getstate__(self) -> dict[str, Any]:
        """The preconditioner is many times the model's size, and only hastens a warm start."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_preconditioner"}

    def _condition(self, loss: SoftmaxLoss) -> Moments:
        """Give `loss` rows whose rounding leaves `tol` within reach. Returns their moments."""
        labelled = (loss.shares, loss.labels, len(self.classes_))
        moments = column_moments(loss.rows, *labelled)
        self._origin = far_origin(loss.rows, int(loss.shares.argmax()), moments, self.alpha)
        if self._origin.any():
            loss.use(shifted(loss.rows, self._origin))
            moments = column_moments(loss.rows, *labelled)
        if needs_widening(loss.rows, moments):
            loss.use(widened(loss.rows))
        return moments

    def _scores_at_origin(self, coef: np.ndarray) -> np.ndarray:
        return np.einsum("kj,j->k", coef, self._origin)

    def _first_point(self, loss: SoftmaxLoss, start: LbfgsStart | None) -> np.ndarray:
        point = np.zeros((len(self.classes_), self.n_features_in_ + 1))
        if start is not None:
            if start.coef.shape[1] != self.n_features_in_:
                raise ValueError("`start` is from a model with another number of features")
            _, ours, theirs = np.intersect1d(self.classes_, start.classes, return_indices=True)
            point[ours, :-1], point[ours, -1] = start.coef[theirs], start.intercept[theirs]
            point[:, -1] += self._scores_at_origin(point[:, :-1])
        return np.diff(point, axis=0) if loss.binary else point - point.mean(axis=0)

    def _first_preconditioner(
        self, loss: SoftmaxLoss, moments: Moments, start: LbfgsStart | None
    ) -> Preconditioner:
        if start is None:
            return _measure(loss, alike=moments)
        same = (
            start.alpha == self.alpha
            and np.array_equal(start.classes, self.classes_)
            and np.array_equal(start.shifted, self._origin != 0)
        )
        return start.preconditioner if same and start.preconditioner else _measure(loss)

    def _descend(self, loss: SoftmaxLoss, rule: StoppingRule, here: Iterate, warm: bool) -> Iterate:
        """Until the rule is met, the cap is reached, or rounding leaves no way down."""
        precondition, memory = self._preconditioner, Memory(here.point.size, _memory_length(loss))
        trusted = self.n_iter_ + _SETTLED_BY if warm else 0
        measure_at = [at for at in _MEASURE_AGAIN_AT if at > trusted]
        image = precondition(here.gradient)
        lowest, idle = np.array([np.inf, np.inf]), 0
        noise = 10 * float(np.finfo(loss.rows.dtype).eps)
        while not (met := rule.is_met(here)) and self.n_iter_ < self.max_iter and idle < _PATIENCE:
            # A fit that is all but done gets a few iterations to spare itself the measuring.
            if measure_at and self.n_iter_ >= measure_at[0] + _GRACE * rule.nearly_met:
                measure_at.pop(0)
                precondition = _measure(loss)
                image = precondition(here.gradient)
                memory.clear()
            direction = memory.direction(here.gradient, image)
            there = line_search(loss, here, direction, noise * (1 + here.value))
            if there is None:
                if not memory:
                    break
                memory.clear()
                continue
            self.n_iter_ += 1
            new_image = precondition(there.gradient)
            step, change = there.point - here.point, there.gradient - here.gradient
            memory.remember(step, change, new_image - image)
            here, image = there, new_image
            reached = np.array([here.value, np.abs(here.gradient).max()])
            idle = 0 if (reached < lowest).any() else idle + 1
            lowest = np.minimum(lowest, reached)
        self._preconditioner, self.converged_ = precondition, met
        return here


def _memory_length(loss: SoftmaxLoss) -> int:
    """Steps to remember. More serve badly scaled columns, and cost little beside many rows."""
    count, width = loss.rows.shape
    return int(np.clip(count * row_cost(loss.rows) / (30 * width), _LEAST_MEMORY, _MOST_MEMORY))


def _measure(loss: SoftmaxLoss, alike: Moments | None = None) -> Preconditioner:
    return Preconditioner(loss.rows, loss.curvatures(), loss.alpha, alike)
