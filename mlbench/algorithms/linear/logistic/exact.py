"""What the exact solvers of softmax regression share: the problem, and where they start."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mlbench.algorithms.base import COUNT, NOT_NEGATIVE
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.logistic.softmax import SoftmaxClassifier, softmax_loss
from mlbench.algorithms.linear.logistic.stopping import LEAK_FREE_TOL, StoppingRule
from mlbench.algorithms.linear.smooth.curvature import Preconditioner
from mlbench.algorithms.linear.smooth.loss import Loss
from mlbench.algorithms.linear.smooth.moments import Moments, column_moments
from mlbench.algorithms.linear.smooth.precision import far_origin, needs_widening, shifted, widened
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate
from mlbench.algorithms.validation import checked_weights


class SoftmaxStart(NamedTuple):
    classes: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray
    alpha: float
    shifted: np.ndarray  # whether each column had its origin moved
    preconditioner: Preconditioner | None


class ExactLogistic(SoftmaxClassifier):
    """`tol` bounds the largest entry of the gradient, and 300·`tol` the duality gap as a share
    of the objective; with under four rows a feature, 10·`tol` does."""

    n_iter_: int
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
        self, X: Any, y: Any, sample_weight: Any = None, start: SoftmaxStart | None = None
    ) -> Self:
        rows, labels = self._training_set(X, y)
        weights = checked_weights(sample_weight, labels)
        loss = softmax_loss(rows, labels, weights, len(self.classes_), self.alpha)
        moments = self._condition(loss)
        rule, point = StoppingRule(loss, moments, self.tol), self._first_point(loss, start)
        here = self._minimise(loss, moments, rule, point, start)
        coef = here.point[:, :-1]
        self._keep(coef, here.point[:, -1] - self._scores_at_origin(coef))
        self.objective_, self._fitted_alpha = here.value, self.alpha
        self.work_ = {"iterations": self.n_iter_, "passes": loss.passes}
        warn_if_unconverged(self)
        return self

    def warm_state(self, rows: np.ndarray | None = None) -> SoftmaxStart:
        """A start for another fit. Weights do not depend on which `rows` it will have."""
        kept = getattr(self, "_preconditioner", None)
        model = (self.classes_, self.coef_, self.intercept_)
        return SoftmaxStart(*model, self._fitted_alpha, self._origin != 0, kept)

    def _minimise(
        self,
        loss: Loss,
        moments: Moments,
        rule: StoppingRule,
        point: np.ndarray,
        start: SoftmaxStart | None,
    ) -> Iterate:
        """Also sets `n_iter_` and `converged_`."""
        raise NotImplementedError

    def _condition(self, loss: Loss) -> Moments:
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

    def _first_point(self, loss: Loss, start: SoftmaxStart | None) -> np.ndarray:
        point = np.zeros((len(self.classes_), self.n_features_in_ + 1))
        if start is not None:
            if start.coef.shape[1] != self.n_features_in_:
                raise ValueError("`start` is from a model with another number of features")
            _, ours, theirs = np.intersect1d(self.classes_, start.classes, return_indices=True)
            point[ours, :-1], point[ours, -1] = start.coef[theirs], start.intercept[theirs]
            point[:, -1] += self._scores_at_origin(point[:, :-1])
        return np.diff(point, axis=0) if loss.binary else point - point.mean(axis=0)
