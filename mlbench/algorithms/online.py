"""Classifiers that learn one row at a time: `fit` is shuffled epochs, `partial_fit` one pass."""

from typing import Any, Self

import numpy as np

from mlbench.algorithms.base import Classifier
from mlbench.algorithms.validation import draw_seed
from mlbench.kernels.jit import helper
from mlbench.kernels.rows import Rows


class OnlineClassifier(Classifier):
    max_iter: int
    random_state: Any

    def _begin(self, rows: Rows) -> None:
        """Start an empty model for `classes_` and rows like these."""
        raise NotImplementedError

    def _learn(self, rows: Rows, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Take a step for each row in `order`, and return its class scores before that step."""
        raise NotImplementedError

    def _scores(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        rows, labels = self._training_set(X, y)
        self._begin(rows)
        random = np.random.default_rng(draw_seed(self.random_state))
        for _ in range(self.max_iter):
            self._learn(rows, labels, random.permutation(len(labels)))
        self.n_iter_ = self.max_iter
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One pass in the order given. The first call names all the `classes`."""
        self.score_then_learn(X, y, classes)
        return self

    def score_then_learn(self, X: Any, y: Any, classes: Any = None) -> np.ndarray:
        """`partial_fit`, returning the (rows, classes) scores that each row had before its step.

        If the model gives probabilities, they are the softmax of these.
        """
        rows, labels, first = self._next_batch(X, y, classes)
        if first:
            self._begin(rows)
        return self._learn(rows, labels, np.arange(len(labels)))

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(self._new_rows(X))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(self._new_rows(X)).argmax(axis=1)
        return self.classes_[best]


@helper
def strongest_rival(scores: np.ndarray, label: int) -> int:
    """The other class with the highest score, or `label` if there is none."""
    rival = label
    for c in range(len(scores)):
        if c != label and (rival == label or scores[c] > scores[rival]):
            rival = c
    return rival
