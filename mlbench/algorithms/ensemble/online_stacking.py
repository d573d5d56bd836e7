"""Online stacking: for each row, update the combiner first and the base models after it.

The combiner then learns from opinions about a row that the base models have not yet seen, with no
folds. That holds only on a row's first visit, so `fit` makes exactly one pass.

Raff, "Stacking", JSAT's blog.
"""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils._param_validation import HasMethods

from mlbench.algorithms.ensemble.stacking import ClassStack, Committee, combiner_inputs, opinions
from mlbench.kernels.rows import as_matrix


class OnlineStack(ClassStack):
    """A stack of online learners. The combiner is by default `linear.passive_aggressive`."""

    _default_combiner = "linear.passive_aggressive"
    _parameter_constraints: ClassVar = Committee._parameter_constraints | {
        "final_estimator": [HasMethods(["partial_fit", "predict"]), None]
    }

    def __init__(
        self, estimators: Any = None, final_estimator: Any = None, random_state: Any = None
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._start(X, y)
        self._dense = isinstance(X, np.ndarray)
        self._begin()
        order = self._random.permutation(len(labels))
        return self._learn(X[order], labels[order])

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One pass in the order given. The first call names all the `classes`."""
        rows, labels, first = self._next_batch(X, y, classes)
        if first:
            self._reset()
            self._begin()
        return self._learn(as_matrix(rows), labels)

    def _begin(self) -> None:
        self.estimators_ = [self._fresh(part) for part in self._parts()]
        for model in self.estimators_:
            if not hasattr(model, "partial_fit"):
                raise ValueError(f"{type(model).__name__} cannot learn online. Use stack.batch.")
        self.final_estimator_ = self._fresh(self._combiner())
        self.work_ = {"steps": 0}

    def _learn(self, X: Any, labels: np.ndarray) -> Self:
        # Base models never hear from the combiner, so each can take all the rows in its turn.
        classes = np.arange(len(self.classes_))
        said = [_opinions_then_learn(model, X, labels, classes) for model in self.estimators_]
        self.final_estimator_.partial_fit(combiner_inputs(said), labels, classes=classes)
        self.work_["steps"] += len(labels) * (len(said) + 1)
        return self


def _opinions_then_learn(model: Any, X: Any, labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """What the model said about each row just before it learnt from it."""
    if hasattr(model, "score_then_learn"):
        scores = model.score_then_learn(X, labels, classes)
        if hasattr(model, "predict_proba"):
            return softmax(scores, axis=1)
        best = scores == scores.max(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)
    said = np.full((len(labels), len(classes)), 1 / len(classes))
    for i in range(len(labels)):
        if hasattr(model, "classes_"):
            said[i] = opinions(model, X[i : i + 1], len(classes))[0]
        model.partial_fit(X[i : i + 1], labels[i : i + 1], classes=classes)
    return said
