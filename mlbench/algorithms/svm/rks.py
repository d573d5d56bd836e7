"""Random kitchen sinks: a linear SVM on random Fourier features, in place of an RBF kernel."""

from typing import Any, ClassVar

import numpy as np

from mlbench.algorithms.base import COUNT
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.linear.dual import DualStart
from mlbench.algorithms.linear.scores import as_panels
from mlbench.algorithms.svm.fourier import FourierMap
from mlbench.algorithms.svm.linear import LinearSvm
from mlbench.algorithms.svm.pairs import GAMMA, resolve_gamma
from mlbench.kernels.parallel import over_range
from mlbench.kernels.products import multiply, padded
from mlbench.kernels.rows import frozen

_ROWS_A_BLOCK = 384  # features are scored while they are in cache, and never all held at once


class RandomFeatureSvm(LinearSvm):
    """`coef_` weighs the `n_components` features, not the columns of X."""

    approximations = ("rounds its random features to bytes",)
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
    ) -> "RandomFeatureSvm":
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
        rows, (pairs, components) = self._new_rows(X), self.coef_.shape
        scores = np.empty((rows.shape[0], padded(pairs)), np.float32)
        panels = as_panels(self.map_.unit * self.coef_.T, np.float32)

        def score(start: int, stop: int) -> None:
            codes = np.empty((stop - start, len(self.map_.phases)), np.int8)
            self.map_.fill(rows, start, codes)
            features = frozen(codes[:, :components], np.float32)
            multiply(features, np.arange(len(codes)), panels, scores[start:stop])

        over_range(score, len(scores), cost=self.map_.cost(rows), block=_ROWS_A_BLOCK)
        return scores[:, :pairs] + self.intercept_
