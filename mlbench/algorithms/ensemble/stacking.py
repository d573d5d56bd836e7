"""Stacking: a combiner learns from what base models said about rows that they had not seen.

Wolpert, "Stacked generalization", Neural Networks 5, 1992.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import HasMethods
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.ensemble.composite import (
    FOLDS,
    PART_ADVICE,
    Composite,
    CompositeClassifier,
    CompositeRegressor,
    checked_by_row,
)
from mlbench.algorithms.registry import create
from mlbench.data.folds import deal


def opinions(model: Any, X: Any, classes: int, seen: np.ndarray | None = None) -> np.ndarray:
    """A model's probability for each class; if it gives none, 1 for the class that it predicts."""
    found = np.zeros((X.shape[0], classes))
    seen = np.arange(classes) if seen is None else seen
    if hasattr(model, "predict_proba"):
        found[:, seen[model.classes_]] = model.predict_proba(X)
    else:
        found[np.arange(len(found)), seen[model.predict(X)]] = 1
    return found


def combiner_inputs(each_model: Sequence[np.ndarray]) -> np.ndarray:
    """All the opinions side by side. With two classes, one number from −1 to 1 says it all."""
    return np.hstack([2 * said[:, :1] - 1 if said.shape[1] == 2 else said for said in each_model])


class Committee(Composite):
    estimators: Any
    estimators_: list[Any]
    _task: ClassVar[str]
    default_parts: ClassVar[tuple[str, ...]]
    _parameter_constraints: ClassVar = {
        "estimators": [list, tuple, None],
        "random_state": ["random_state"],
    }

    def _parts(self) -> list[Any]:
        if self.estimators is None:
            return [create(name, self._task) for name in self.default_parts]
        pairs = [pair for pair in self.estimators if isinstance(pair, list | tuple)]
        parts = [pair[1] for pair in pairs if len(pair) == 2 and hasattr(pair[1], "fit")]
        if not parts or len(parts) != len(self.estimators):
            raise ValueError("estimators must be one or more (name, estimator) pairs")
        return parts

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        raise NotImplementedError

    def _opinions(self, X: Any) -> list[np.ndarray]:
        X = self._checked(X)
        return [self._opinion(model, X, self._width) for model in self.estimators_]

    def _opinion(self, model: Any, X: Any, width: int, seen: Any = None) -> np.ndarray:
        raise NotImplementedError

    def _no_opinion(self, labels: np.ndarray, weights: Any) -> float:
        raise NotImplementedError


class ClassCommittee(Committee, CompositeClassifier):
    _task, default_parts = "classify", ("logistic.sgd", "logistic.kernel_sgd")

    def _opinion(self, model: Any, X: Any, width: int, seen: Any = None) -> np.ndarray:
        return opinions(model, X, width, seen)

    def _no_opinion(self, labels: np.ndarray, weights: Any) -> float:
        return 1 / self._width


class QuantityCommittee(Committee, CompositeRegressor):
    _task, default_parts = "regress", ("linear.ridge", "forest.extra")

    @property
    def takes_weights(self) -> bool:
        """Whether every model in it does."""
        models = [*self._parts(), getattr(self, "final_estimator", None)]
        return all(one is None or has_fit_parameter(one, "sample_weight") for one in models)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Rows with one value of `groups` stay in one fold. Every model gets the weights."""
        if sample_weight is not None and not self.takes_weights:
            raise ValueError("sample_weight was given, but one of the estimators takes none")
        self._fit(X, y, groups, sample_weight)
        warn_if_unconverged(self, PART_ADVICE)
        return self

    def _opinion(self, model: Any, X: Any, width: int, seen: Any = None) -> np.ndarray:
        return np.reshape(model.predict(X), (X.shape[0], 1))

    def _no_opinion(self, labels: np.ndarray, weights: Any) -> float:
        return float(np.average(labels, weights=weights))


class PlainMean(Committee):
    """The mean of the base models' probabilities, votes or quantities: what a stack should beat."""

    def __init__(self, estimators: Any = None, random_state: Any = None) -> None:
        self.estimators = estimators
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        X, labels = self._start(X, y)
        by_row = checked_by_row(labels, groups, sample_weight)
        self.estimators_ = [self._fitted(part, X, labels, by_row) for part in self._parts()]
        self.converged_ = self._parts_converged


class Average(PlainMean, ClassCommittee):
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._fit(X, y, groups, None)
        warn_if_unconverged(self, PART_ADVICE)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.mean(self._opinions(X), axis=0)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class AverageRegressor(PlainMean, QuantityCommittee):
    def predict(self, X: Any) -> np.ndarray:
        return np.mean(self._opinions(X), axis=0)[:, 0]


class Stack(Committee):
    final_estimator: Any
    final_estimator_: Any
    _default_combiner: ClassVar[str]

    def _combiner(self) -> Any:
        given = self.final_estimator
        return create(self._default_combiner) if given is None else given


class ClassStack(Stack, ClassCommittee):
    def predict(self, X: Any) -> np.ndarray:
        inputs = combiner_inputs(self._opinions(X))
        return self.classes_[self.final_estimator_.predict(inputs)]

    @available_if(lambda self: hasattr(self._combiner(), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        inputs = combiner_inputs(self._opinions(X))
        return self.final_estimator_.predict_proba(inputs)

    @available_if(lambda self: hasattr(self._combiner(), "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        inputs = combiner_inputs(self._opinions(X))
        return self.final_estimator_.decision_function(inputs)


class FoldedStack(Stack):
    """Trains `final_estimator` on `cv` folds of base outputs."""

    _parameter_constraints: ClassVar = Committee._parameter_constraints | {
        "final_estimator": [HasMethods(["fit", "predict"]), None],
        "cv": [FOLDS],
    }

    def __init__(
        self,
        estimators: Any = None,
        final_estimator: Any = None,
        cv: int = 3,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        X, labels = self._start(X, y)
        by_row = checked_by_row(labels, groups, sample_weight)
        parts, folds = self._parts(), deal(labels, by_row.get("groups"), self.cv, self._random)
        self.estimators_ = [self._fitted(part, X, labels, by_row) for part in parts]
        held_out = [self._held_out(part, X, labels, folds, by_row, self._opinion) for part in parts]
        weights = by_row.get("sample_weight")
        neutral, combiner = self._no_opinion(labels, weights), self._combiner_for(labels, weights)
        inputs = combiner_inputs([np.nan_to_num(said, nan=neutral) for said in held_out])
        self.final_estimator_ = self._fitted(combiner, inputs, labels, by_row)
        self.converged_ = self._parts_converged

    def _combiner_for(self, labels: np.ndarray, weights: Any) -> Any:
        return self._combiner()


class BatchStack(FoldedStack, ClassStack):
    _default_combiner = "logistic.lbfgs"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with one value of `groups` stay in one fold."""
        self._fit(X, y, groups, None)
        warn_if_unconverged(self, PART_ADVICE)
        return self


class BatchStackRegressor(FoldedStack, QuantityCommittee):
    _default_combiner = "linear.ridge"

    def _combiner_for(self, labels: np.ndarray, weights: Any) -> Any:
        """Its inputs are in the target's unit, so the default penalty must be too."""
        combiner = self._combiner()
        if self.final_estimator is None:
            variance = np.average(
                (labels - self._no_opinion(labels, weights)) ** 2, weights=weights
            )
            combiner.set_params(alpha=combiner.alpha * variance)
        return combiner

    def predict(self, X: Any) -> np.ndarray:
        inputs = combiner_inputs(self._opinions(X))
        return self.final_estimator_.predict(inputs)
