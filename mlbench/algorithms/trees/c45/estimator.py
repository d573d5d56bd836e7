"""C4.5 by the rules of Weka's J48: gain ratio, a branch for each nominal value, fractional rows
where a value is missing, and pruning with subtree raising.

Quinlan, "C4.5: Programs for Machine Learning", 1993, and "Improved use of continuous attributes in
C4.5", JAIR 4, 1996.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from mlbench.algorithms.base import COUNT, Classifier
from mlbench.algorithms.trees.c45 import pruning
from mlbench.algorithms.trees.c45.growth import grow
from mlbench.algorithms.trees.c45.levels import levels_of, with_slack
from mlbench.algorithms.trees.c45.model import SLACK, as_packed, class_shares, reachable
from mlbench.algorithms.trees.c45.node import SplitRules
from mlbench.algorithms.trees.shared.columns import SortedColumns, sorted_columns
from mlbench.algorithms.trees.shared.inputs import is_complete, rows_to_predict
from mlbench.algorithms.trees.shared.nominal import declared_values
from mlbench.algorithms.trees.shared.packed import mean_outputs
from mlbench.algorithms.validation import checked_training_data, checked_weights
from mlbench.kernels.rows import as_rows, take

_MOST_VALUES = 100_000  # a nominal split has a node for every value


class C45Tree(Classifier):
    """`categorical_features` maps each nominal column to its number of values, or lists them.

    NaN is a missing value. A row of weight 2 counts as two rows, in `min_samples_leaf` too.
    A lower `confidence` prunes more. After `fit`, `tree_` holds the nodes.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "prune": ["boolean"],
        "min_samples_leaf": [COUNT],
        "confidence": [Interval(Real, 0, 0.5, closed="right")],
        "categorical_features": [Mapping, "array-like", None],
    }

    def __init__(
        self,
        prune: bool = True,
        min_samples_leaf: int = 2,
        confidence: float = 0.25,
        categorical_features: Any = None,
    ) -> None:
        self.prune = prune
        self.min_samples_leaf = min_samples_leaf
        self.confidence = confidence
        self.categorical_features = categorical_features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = checked_training_data(self, X, y)
        rows = as_rows(X)
        complete = is_complete(rows)
        labels, weights = self._encode_target(y), checked_weights(sample_weight, y)
        kept = np.flatnonzero(weights)
        if len(kept) < len(weights):
            rows = take(rows, kept)
        labels, weights = labels[kept].astype(np.uint32), weights[kept]

        columns = sorted_columns(rows)
        rules = self._rules(columns, labels, weights)
        tree, scanned = grow(columns, labels, weights, rules)
        pruning.collapse(tree)
        if self.prune:
            pruning.prune(tree, rows, labels, weights, self.confidence, complete)
        self.tree_ = reachable(tree)
        self._predictor = with_slack(self.tree_, rules.levels, columns)
        self._packed = as_packed(self._predictor)
        self.work_ = {
            "nodes": len(self.tree_.branches),
            "leaves": int(np.sum(self.tree_.branches == 0)),
            "grown_nodes": len(tree.branches),
            "values": scanned,
        }
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = rows_to_predict(self, X)
        shares = None if self._packed is None else mean_outputs(self._packed, rows)
        if shares is not None:
            return shares
        is_complete(rows)  # to refuse infinity
        return class_shares(self._predictor, rows)

    def predict(self, X: Any) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _rules(self, columns: SortedColumns, labels: np.ndarray, weights: np.ndarray) -> SplitRules:
        declared = declared_values(
            self.categorical_features, self.n_features_in_, columns.levels_of, _MOST_VALUES
        )
        # A column with nearly a value for each row has a huge gain, which would spoil the average.
        few_values = (declared == 0) | (declared < 0.3 * weights.sum() - SLACK)
        counts = np.arange(len(labels) + 1)
        return SplitRules(
            classes=len(self.classes_),
            min_leaf=float(self.min_samples_leaf),
            min_side_share=0.1 / np.count_nonzero(np.bincount(labels)),
            declared=declared,
            averaged=few_values | ~few_values.any(),
            levels=levels_of(columns, len(labels)),
            bits=counts * np.log2(np.maximum(counts, 1)),
        )
