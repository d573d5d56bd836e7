"""Random kitchen sinks: a linear model on random Fourier features, in place of an RBF kernel."""

from typing import Any, ClassVar, Self

import numpy as np

from mlbench.algorithms.base import COUNT, POSITIVE, Regressor
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.dual import DualStart
from mlbench.algorithms.linear.scores import as_panels
from mlbench.algorithms.linear.squares.bytes import byte_equations
from mlbench.algorithms.linear.squares.direct import solve_by_svd, solve_equations, solve_primal
from mlbench.algorithms.linear.squares.dual import solve_dual
from mlbench.algorithms.linear.squares.problem import pose
from mlbench.algorithms.svm.fourier import FourierMap
from mlbench.algorithms.svm.linear import LinearSvm
from mlbench.algorithms.svm.pairs import GAMMA, resolve_gamma
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import multiply, padded
from mlbench.kernels.rows import Rows, frozen

_ROWS_A_BLOCK = 384  # features are scored while they are in cache, and never all held at once
_APPROXIMATIONS = ("rounds its random features to bytes",)


class RandomFeatureSvm(LinearSvm):
    """`coef_` weighs the `n_components` features, not the columns of X."""

    approximations = _APPROXIMATIONS
    _sparse_below: ClassVar[float] = 0.3
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LinearSvm._parameter_constraints,
        "gamma": GAMMA,
        "n_components": [COUNT],
    }

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        n_components: int = 1000,
        tol: float = 0.1,
        max_iter: int = 1000,
        random_state: Any = None,
    ) -> None:
        super().__init__(C=C, tol=tol, max_iter=max_iter, random_state=random_state)
        self.gamma = gamma
        self.n_components = n_components

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, start: DualStart | None = None
    ) -> RandomFeatureSvm:
        rows, labels = self._training_set(X, y)
        costs = self._costs(sample_weight, labels)
        self.gamma_ = resolve_gamma(self.gamma, rows)
        self.map_ = FourierMap(
            rows.shape[1], self.n_components, self.gamma_, rows.dtype, self.random_state
        )
        self._fit_pairs(self.map_(rows), self.n_components, labels, costs, start)
        self.work_["features"] = len(labels) * int(self.n_components)
        warn_if_unconverged(self, "Raise max_iter or tol, or lower C.")
        return self

    def _scores(self, X: Any) -> np.ndarray:
        rows = self._new_rows(X)
        return _feature_scores(self.map_, rows, self.coef_) + self.intercept_


class RandomFeatureRidge(Regressor):
    """It minimises ½‖w‖² + C/2 · the summed squared error. `coef_` weighs the features."""

    approximations = _APPROXIMATIONS
    _sparse_below: ClassVar[float] = 0.3
    _parameter_constraints: ClassVar = {
        "C": [POSITIVE],
        "gamma": GAMMA,
        "n_components": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        n_components: int = 1000,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, targets = self._training_set(X, y)
        weights, components = checked_weights(sample_weight, targets), int(self.n_components)
        self.gamma_ = resolve_gamma(self.gamma, rows)
        self.map_ = FourierMap(
            rows.shape[1], components, self.gamma_, rows.dtype, self.random_state
        )
        codes, unit = self.map_(rows)
        problem, alpha = pose(codes, targets, weights), 1 / (self.C * weights.sum() * unit**2)
        if len(targets) < components:
            solution = solve_dual(problem, alpha)
        elif problem.shares.min() == problem.shares.max():
            solution = solve_equations(problem, byte_equations(problem), alpha)
        else:  # uneven weights need floats, and float32 will do unless the penalty is very weak
            solution = solve_primal(problem, alpha, np.float32) or solve_primal(problem, alpha)
        coef, self.intercept_, objective = solution or solve_by_svd(problem, alpha)
        self.coef_, self.objective_ = coef[:components] / unit, objective * self.C * weights.sum()
        self.work_ = {"features": len(targets) * components}
        return self

    def predict(self, X: Any) -> np.ndarray:
        rows, size = self._new_rows(X), np.abs(self.coef_).max() or 1  # which float32 may not hold
        return (
            size * _feature_scores(self.map_, rows, self.coef_[None] / size)[:, 0] + self.intercept_
        )


def _feature_scores(features: FourierMap, rows: Rows, coef: np.ndarray) -> np.ndarray:
    scores = np.empty((rows.shape[0], padded(len(coef))), np.float32)
    panels = as_panels(features.unit * coef.T, np.float32)

    def score(start: int, stop: int) -> None:
        codes = np.empty((stop - start, len(features.phases)), np.int8)
        features.fill(rows, start, codes)
        some = frozen(codes[:, : coef.shape[1]], np.float32)
        multiply(some, np.arange(len(codes)), panels, scores[start:stop])

    over_range(score, len(scores), cost=features.cost(rows), block=_ROWS_A_BLOCK)
    return scores[:, : len(coef)].astype(np.float64)
