"""Prediction from `coef_` and `intercept_`."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from sklearn.utils import assert_all_finite

from mlbench.algorithms.base import Classifier
from mlbench.algorithms.linear.scores import linear_scores, winners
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
