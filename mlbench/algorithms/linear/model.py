"""Prediction from `coef_` and `intercept_`."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from sklearn.utils import assert_all_finite

from mlbench.algorithms.base import Classifier, Regressor
from mlbench.algorithms.linear.scores import dot_products, linear_scores, winners
from mlbench.algorithms.validation import checked_new_data
from mlbench.kernels.rows import as_rows


def two_class_probabilities(scores: np.ndarray) -> np.ndarray:
    return expit(np.column_stack([-scores, scores]))


class LinearClassifier(Classifier):
    """By default each class has a score, and the highest wins. Two classes share one score."""

    _sparse_below: ClassVar[float] = 0.3
    coef_: np.ndarray
    intercept_: np.ndarray

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_.take(scores > 0 if scores.ndim == 1 else winners(scores))

    def _models(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight vectors and biases that give the scores."""
        return self.coef_, self.intercept_

    def _scores(self, X: Any) -> np.ndarray:
        X = checked_new_data(self, X)
        scores = linear_scores(as_rows(X), *self._models())
        # A value that is not finite spoils its row's scores, so X needs no pass of its own.
        if not (scores.size and np.isfinite(scores[:, 0]).all()):
            assert_all_finite(X, input_name="X")
        return scores


class LinearRegressor(Regressor):
    _sparse_below: ClassVar[float] = 0.2
    coef_: np.ndarray
    intercept_: float

    def predict(self, X: Any) -> np.ndarray:
        X = checked_new_data(self, X)
        predicted = dot_products(as_rows(X), np.array(self.coef_, np.float64))[:, 0]
        if not np.isfinite(predicted).all():
            assert_all_finite(X, input_name="X")
        return predicted + self.intercept_

    def warm_state(self, rows: np.ndarray | None = None) -> np.ndarray:
        """A start for another fit. Weights do not depend on which `rows` it will have."""
        return self.coef_

    def _first_coef(self, start: Any) -> np.ndarray:
        if start is not None and len(start) != self.n_features_in_:
            raise ValueError("`start` is from a model with another number of features")
        return np.zeros(self.n_features_in_) if start is None else np.array(start, np.float64)
