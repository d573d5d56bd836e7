"""Each library's booster, taking nominal columns as codes and passing them on in its own way."""

from importlib import import_module
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils.metaestimators import available_if


def _older_sparse(X: Any) -> Any:
    """Not all of them know SciPy's sparse arrays. Nothing is copied."""
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


class PeerBooster(BaseEstimator):
    """`kind` is "Classifier" or "Regressor", and `params` are in the library's names.
    `nominal` maps a column to its number of values."""

    def __init__(
        self, kind: str, params: dict[str, Any], nominal: dict[int, int], n_jobs: int
    ) -> None:
        self.kind, self.params, self.nominal, self.n_jobs = kind, params, nominal, n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.kind == "Classifier":  # XGBoost takes only the numbers from 0
            self.classes_, y = np.unique(y, return_inverse=True)
        self.model_ = self._fitted(_older_sparse(X), y, sample_weight)
        return self

    @property
    def rounds(self) -> int:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        found = np.ravel(self._call("predict", _older_sparse(X)))
        return self.classes_[found] if self.kind == "Classifier" else found

    @available_if(lambda self: self.kind == "Classifier")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._call("predict_proba", _older_sparse(X))

    def _fitted(self, X: Any, y: Any, weights: Any) -> Any:
        raise NotImplementedError

    def _call(self, method: str, X: Any) -> np.ndarray:
        raise NotImplementedError


class LightGbmBooster(PeerBooster):
    def _fitted(self, X: Any, y: Any, weights: Any) -> Any:
        build = getattr(import_module("lightgbm"), f"LGBM{self.kind}")
        model = build(n_jobs=self.n_jobs, verbose=-1, **self.params)
        return model.fit(X, y, sample_weight=weights, categorical_feature=list(self.nominal))

    def _call(self, method: str, X: Any) -> np.ndarray:
        return getattr(self.model_, method)(X, num_threads=self.n_jobs)

    @property
    def rounds(self) -> int:
        return self.model_.n_iter_


class XgBooster(PeerBooster):
    def _fitted(self, X: Any, y: Any, weights: Any) -> Any:
        params = self.params | {"n_jobs": self.n_jobs}
        if self.nominal:
            kinds = ["c" if column in self.nominal else "q" for column in range(X.shape[1])]
            params |= {"enable_categorical": True, "feature_types": kinds}
        build = getattr(import_module("xgboost"), f"XGB{self.kind}")
        return build(**params).fit(X, y, sample_weight=weights)

    def _call(self, method: str, X: Any) -> np.ndarray:
        if self.model_.n_jobs != self.n_jobs:
            self.model_.set_params(n_jobs=self.n_jobs)
        return getattr(self.model_, method)(X)

    @property
    def rounds(self) -> int:
        return self.model_.get_booster().num_boosted_rounds()


class CatBooster(PeerBooster):
    def _fitted(self, X: Any, y: Any, weights: Any) -> Any:
        build = getattr(import_module("catboost"), f"CatBoost{self.kind}")
        model = build(thread_count=self.n_jobs, allow_writing_files=False, **self.params)
        options = {"cat_features": list(self.nominal), "logging_level": "Silent"}
        return model.fit(self._table(X), y, sample_weight=weights, **options)

    def _call(self, method: str, X: Any) -> np.ndarray:
        return getattr(self.model_, method)(self._table(X), thread_count=self.n_jobs)

    def _table(self, X: Any) -> Any:
        """It refuses categories that are floats, or missing."""
        if not self.nominal:
            return X
        columns = dict(enumerate(X.T))
        for column in self.nominal:
            columns[column] = np.nan_to_num(columns[column], nan=-1).astype(np.int32)
        return import_module("pandas").DataFrame(columns, copy=False)

    @property
    def rounds(self) -> int:
        return self.model_.tree_count_


class ScikitBooster(PeerBooster):
    """Its threads come from OpenMP. A nominal column may not have more values than bins."""

    def _fitted(self, X: Any, y: Any, weights: Any) -> Any:
        params, bins = self.params, self.params["max_bins"]
        # Its validation split needs two rows of every class.
        if self.kind == "Classifier" and np.bincount(y).min() < 2:
            params = params | {"early_stopping": False}
        self._empty = np.flatnonzero(np.isnan(X).all(axis=0))  # it fails on these
        self._wide = [column for column, count in self.nominal.items() if count > bins]
        if self._wide:
            unknown = {"handle_unknown": "use_encoded_value", "unknown_value": np.nan}
            self._merger = OrdinalEncoder(max_categories=bins, **unknown).fit(X[:, self._wide])
        build = getattr(import_module("sklearn.ensemble"), f"HistGradientBoosting{self.kind}")
        model = build(categorical_features=list(self.nominal) or None, **params)
        return model.fit(self._acceptable(X), y, sample_weight=weights)

    def _call(self, method: str, X: Any) -> np.ndarray:
        return getattr(self.model_, method)(self._acceptable(X))

    def _acceptable(self, X: Any) -> Any:
        if self._wide or len(self._empty):
            X = X.copy()
            X[:, self._empty] = 0
        if self._wide:
            X[:, self._wide] = self._merger.transform(X[:, self._wide])
        return X

    @property
    def rounds(self) -> int:
        return self.model_.n_iter_
