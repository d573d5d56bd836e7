"""Probabilities for a margin classifier: a sigmoid a class, fitted on held-out scores."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.utils._param_validation import HasMethods

from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.ensemble.composite import (
    FOLDS,
    PART_ADVICE,
    CompositeClassifier,
    checked_by_row,
)
from mlbench.algorithms.ensemble.sigmoid import fit_sigmoid
from mlbench.algorithms.registry import create
from mlbench.data.folds import deal


class PlattCalibration(CompositeClassifier):
    """Gives `estimator` (by default `svm.linear`) probabilities, from `cv` folds of scores."""

    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods(["fit", "decision_function"]), None],
        "fast_math": ["boolean"],
        "cv": [FOLDS],
        "random_state": ["random_state"],
    }

    def __init__(
        self, estimator: Any = None, fast_math: bool = False, cv: int = 3, random_state: Any = None
    ) -> None:
        self.estimator = estimator
        self.fast_math = fast_math
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with one value of `groups` stay in one fold."""
        X, labels = self._start(X, y)
        by_row = checked_by_row(labels, groups)
        part = create("svm.linear") if self.estimator is None else self.estimator
        self.estimator_ = self._fitted(part, X, labels, by_row)
        folds = deal(labels, by_row.get("groups"), self.cv, self._random)
        margins = self._held_out(part, X, labels, folds, by_row, _margins)
        sigmoids = []
        for c, scores in enumerate(margins.T):
            known = ~np.isnan(scores)
            sigmoids.append(fit_sigmoid(scores[known], labels[known] == c, self.fast_math))
        self.a_, self.b_ = np.array(sigmoids).T
        self.converged_ = self._parts_converged
        warn_if_unconverged(self, PART_ADVICE)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        margins = _margins(self.estimator_, X, len(self.classes_))
        return softmax(log_expit(-(self.a_ * margins + self.b_)), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _margins(model: Any, X: Any, classes: int, seen: np.ndarray | None = None) -> np.ndarray:
    """A column a class; NaN for one that the model never saw."""
    scores = getattr(model, "class_margins", model.decision_function)(X)
    margins = np.full((X.shape[0], classes), np.nan)
    if scores.ndim == 2:
        margins[:, model.classes_ if seen is None else seen[model.classes_]] = scores
    elif classes == 2:  # with more, a two-class score is not on the others' scale
        margins[:] = np.column_stack([-scores, scores])
    return margins
