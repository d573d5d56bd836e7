"""Gradient boosting: a sum of small trees, each a Newton step on the loss of those before it.

Friedman, "Greedy function approximation: a gradient boosting machine", Annals of Statistics 29(5),
2001. Chen and Guestrin, "XGBoost: a scalable tree boosting system", KDD 2016.
"""

import functools
from collections import Counter
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions

from mlbench.algorithms.base import COUNT, Classifier, Regressor, Supervised
from mlbench.algorithms.sharing import shared
from mlbench.algorithms.trees.boost import defaults
from mlbench.algorithms.trees.boost.defaults import AUTO
from mlbench.algorithms.trees.boost.features.coding import Coding
from mlbench.algorithms.trees.boost.features.selection import census, choose_features
from mlbench.algorithms.trees.boost.features.statistics import TargetStatistics
from mlbench.algorithms.trees.boost.growth import losses
from mlbench.algorithms.trees.boost.growth.driver import Layout
from mlbench.algorithms.trees.boost.growth.state import Settings
from mlbench.algorithms.trees.boost.prediction import model_of, summed_values
from mlbench.algorithms.trees.boost.stopping import Folds, boost
from mlbench.algorithms.trees.shared.inputs import is_complete, rows_to_predict
from mlbench.algorithms.validation import checked_training_data, checked_weights, draw_seed
from mlbench.kernels.rows import Rows, as_rows, take

_AUTO, _SHARE = StrOptions({AUTO}), Interval(Real, 0, 1, closed="right")
_RAREST = 1e-12  # the starting share of a class whose rows have no weight


class BoostedTrees(Supervised):
    """`categorical_features` maps each nominal column to its number of values, or lists them.
    NaN is a missing value. Only the ratios of the rows' weights matter.

    After `fit`, `params_` holds the values that "auto" stood for, `n_iter_` the number of rounds,
    and `objective_` the mean loss on the training rows.
    """

    _unit = 1.0  # of the scores
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_iter": [Interval(Integral, 1, defaults.MOST_ROUNDS, closed="both"), _AUTO],
        "learning_rate": [_SHARE, _AUTO],
        "max_leaf_nodes": [Interval(Integral, 2, 1024, closed="both"), _AUTO],
        "min_samples_leaf": [COUNT, _AUTO],
        "l2_regularization": [Interval(Real, 0, 1e9, closed="both"), _AUTO],
        "subsample": [_SHARE, _AUTO],
        "max_features": [_SHARE, _AUTO],
        "random_thresholds": [Interval(Integral, 0, 255, closed="both"), _AUTO],
        "max_bins": [Interval(Integral, 2, 255, closed="both")],
        "early_stopping": ["boolean", _AUTO],
        "categorical_features": [Mapping, "array-like", None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        max_iter: int | str = AUTO,
        learning_rate: float | str = AUTO,
        max_leaf_nodes: int | str = AUTO,
        min_samples_leaf: int | str = AUTO,
        l2_regularization: float | str = AUTO,
        subsample: float | str = AUTO,
        max_features: float | str = AUTO,
        random_thresholds: int | str = AUTO,
        max_bins: int = 255,
        early_stopping: bool | str = AUTO,
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.subsample = subsample
        self.max_features = max_features
        self.random_thresholds = random_thresholds
        self.max_bins = max_bins
        self.early_stopping = early_stopping
        self.categorical_features = categorical_features
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with one value of `groups` are held back together, and so are copies of a row."""
        rows, target, weights, groups = self._weighted_rows(X, y, sample_weight, groups)
        loss, values, start = self._pose(target, weights)
        classes, seed = len(getattr(self, "classes_", ())), draw_seed(self.random_state)
        folds = shared("folds", seed, lambda: Folds(rows, target, groups, seed))
        held_back = folds.held_back() if self.early_stopping else []
        self.params_ = self._resolved(len(values), classes > 0, can_stop=bool(held_back))
        settings = _settings(self.params_, len(values), seed)

        statistics = functools.cache(
            lambda: TargetStatistics(values, classes, weights, folds.times())
        )
        coding, layout = self._binned(rows, settings, statistics)
        targets = losses.padded_targets(loss, values, weights)
        model, pilots = boost(layout, settings, start, targets, held_back)

        trees = model.trees()
        self._model = model_of(coding, trees, len(start), self.n_features_in_)
        self._start = start
        self.n_iter_ = model.rounds
        self.objective_ = model.total_loss() / len(values) * self._unit * self._unit
        work = Counter(iterations=model.rounds, leaves=int(trees.sizes.sum()) + len(trees.sizes))
        for one in model, *pilots:
            work.update(one.work)
        self.work_ = dict(work)
        return self

    def _binned(
        self, rows: Rows, settings: Settings, statistics: Callable[[], TargetStatistics]
    ) -> tuple[Coding, Layout]:
        """Columns that could not give a leaf its fewest rows are left out."""
        nonzeros, has_gaps = shared("census", None, lambda: census(rows))
        is_common, nominal = nonzeros >= settings.fewest_rows, self.categorical_features

        def binned() -> tuple[Coding, Layout]:
            coding, table = choose_features(
                rows, nominal, self.max_bins, is_common, has_gaps, statistics
            )
            return coding, Layout(table)

        return shared(
            "bins", (repr(nominal), self.max_bins, is_common.sum(), settings.seed), binned
        )

    def _weighted_rows(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[Rows, np.ndarray, np.ndarray, np.ndarray | None]:
        """Those that have weight. The weights' mean is 1, and the groups are numbered from 0."""
        X, y = checked_training_data(self, X, y)
        rows, target = as_rows(X), self._encode_target(y)
        weights = checked_weights(sample_weight, y)
        is_complete(rows)  # to refuse infinity
        if groups is not None:
            check_consistent_length(y, groups := column_or_1d(groups))
        if not weights.all():
            kept = np.flatnonzero(weights)
            rows, target, weights = take(rows, kept), target[kept], weights[kept]
            groups = None if groups is None else groups[kept]
        numbers = None if groups is None else np.unique(groups, return_inverse=True)[1]
        weights = weights / weights.max()  # whose sum cannot overflow
        return rows, target, weights / weights.mean(), numbers

    def _resolved(self, rows: int, has_classes: bool, can_stop: bool) -> dict[str, Any]:
        automatic = defaults.PLAIN
        if self.early_stopping:
            automatic = defaults.tuned(rows, has_classes, self.learning_rate)
            automatic |= {} if can_stop else {"max_iter": defaults.PLAIN["max_iter"]}
        return defaults.resolved({name: getattr(self, name) for name in automatic}, automatic)

    def _pose(self, target: np.ndarray, weights: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        """The loss, the target as the trees see it, and each output's score before any tree."""
        raise NotImplementedError

    def _scores(self, X: Any) -> np.ndarray:
        """Shape (outputs, rows)."""
        rows = rows_to_predict(self, X)
        is_complete(rows)
        return summed_values(self._model, rows) + self._start[:, None]


def _settings(params: dict[str, Any], rows: int, seed: int) -> Settings:
    rates = defaults.rates(params["learning_rate"])
    return Settings(
        rounds=int(params["max_iter"]),
        rates=rates,
        most_leaves=max(2, min(int(params["max_leaf_nodes"]), rows)),
        fewest_rows=min(int(params["min_samples_leaf"]), rows),
        l2=float(params["l2_regularization"]),
        row_share=float(params["subsample"]),
        feature_share=float(params["max_features"]),
        tries=int(params["random_thresholds"]),
        patience=defaults.patience(rates[0]),
        seed=seed,
    )


class BoostedClassifier(BoostedTrees, Classifier):
    """It lowers the log-loss. A round is one tree for two classes, or a tree for each of more."""

    def _pose(self, target: np.ndarray, weights: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        totals = np.bincount(target, weights, max(2, len(self.classes_)))
        logs, values = np.log(np.maximum(totals / len(target), _RAREST)), target.astype(np.float64)
        if len(logs) == 2:
            return losses.LOGISTIC, values, logs[1:] - logs[0]
        return losses.SOFTMAX, values, logs

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        if len(scores) > 1:
            return softmax(scores, axis=0).T
        return expit(scores.T * [-1, 1])[:, : len(self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        winners = (scores[0] > 0).astype(np.intp) if len(scores) == 1 else scores.argmax(axis=0)
        return self.classes_[winners]


class BoostedRegressor(BoostedTrees, Regressor):
    """It lowers half the squared error."""

    def _pose(self, target: np.ndarray, weights: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        """The trees see a target between -1 and 1, since their scores are float32."""
        self._origin = np.average(target, weights=weights)
        self._unit = float(np.abs(target - self._origin).max()) or 1.0
        return losses.SQUARED, (target - self._origin) / self._unit, np.zeros(1)

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[0] * self._unit + self._origin
