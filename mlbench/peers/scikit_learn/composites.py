"""scikit-learn's meta-estimators, set up to pass on row weights and to run in threads.

LIBLINEAR releases the GIL, and joblib's default of processes would charge scikit-learn for
starting them and for copying the rows.
"""

from typing import Any, Self

from joblib import parallel_config
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier


def _fit_in_threads(fit: Any, binary: Any, X: Any, y: Any, weights: Any) -> Any:
    with parallel_config(backend="threading"):
        if weights is None:
            return fit(X, y)
        with config_context(enable_metadata_routing=True):
            binary.set_fit_request(sample_weight=True)
            return fit(X, y, sample_weight=weights)


class OneVsAll(OneVsRestClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return _fit_in_threads(super().fit, self.estimator, X, y, sample_weight)


class OneVsOne(OneVsOneClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return _fit_in_threads(super().fit, self.estimator, X, y, sample_weight)


class _OnFeatures(BaseEstimator):
    """A two-step `Pipeline` whose `fit` takes `sample_weight`."""

    def __init__(self, features: Any, model: Any) -> None:
        self.features = features
        self.model = model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.features_ = clone(self.features)
        mapped = self.features_.fit_transform(X)
        self.model_ = clone(self.model).fit(mapped, y, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(self.features_.transform(X))


class RegressorOnFeatures(RegressorMixin, _OnFeatures):
    pass


class ClassifierOnFeatures(ClassifierMixin, _OnFeatures):
    @property
    def classes_(self) -> Any:
        return self.model_.classes_

    def decision_function(self, X: Any) -> Any:
        return self.model_.decision_function(self.features_.transform(X))
