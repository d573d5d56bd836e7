"""A random forest: unpruned Gini trees on bootstrap samples, with features drawn at each node.

Breiman, "Random forests", Machine Learning 45(1), 2001.
"""

import math
import threading
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from mlbench.algorithms.base import COUNT, Classifier, is_table
from mlbench.algorithms.trees.forest.growth import (
    CHILD,
    FEATURE,
    ROW_ABOVE,
    ROW_BELOW,
    Grower,
    GrowthPlan,
)
from mlbench.algorithms.trees.forest.tables.search import as_table
from mlbench.algorithms.trees.shared.inputs import rows_to_predict, value_at
from mlbench.algorithms.trees.shared.packed import NODE, PackedTrees, mean_outputs
from mlbench.algorithms.trees.shared.ranks import DenseRanks, ranked
from mlbench.algorithms.validation import checked_weights, draw_seed
from mlbench.errors import InputError
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import each
from mlbench.kernels.random import new_states
from mlbench.kernels.rows import Rows


class RandomForest(Classifier):
    """Each node takes the best of all cuts on `max_features` features, until leaves are pure.

    Sample weights are the rows' chances of being drawn for a tree. `min_samples_leaf` counts
    distinct rows. After `fit`, `trees_` holds the nodes.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_estimators": [COUNT],
        "max_features": [
            COUNT,
            Interval(RealNotInt, 0, 1, closed="right"),
            StrOptions({"sqrt", "log2"}),
            None,
        ],
        "min_samples_leaf": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: int | float | str | None = "sqrt",
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, labels = self._training_set(X, y)
        order = np.argsort(labels.astype(np.min_scalar_type(len(self.classes_))), kind="stable")
        plan = self._plan(labels[order], checked_weights(sample_weight, labels)[order])
        ranks: Any = ranked(rows, order)
        if isinstance(ranks, DenseRanks):
            ranks = as_table(ranks, rows.shape, plan.classes, plan.draws) or ranks
        states = new_states(draw_seed(self.random_state), self.n_estimators)
        own = threading.local()

        def grow(stream: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
            if not hasattr(own, "grower"):
                own.grower = Grower(ranks, plan)
            tree = own.grower.grow(states[stream].copy())
            nodes = np.empty(len(tree.nodes), NODE)
            _place_thresholds(tree.nodes, rows, order, nodes)
            return nodes, tree.nodes[:, CHILD].astype(np.uint32), tree.mixed_shares, tree.work

        nodes, outcomes, shares, work = zip(*each(grow, range(self.n_estimators)))
        self.trees_ = PackedTrees(
            np.concatenate(nodes, dtype=NODE),
            np.concatenate(outcomes),
            _starts(nodes),
            np.concatenate(shares),
            _starts(shares),
        )
        count = len(self.trees_.nodes)
        self.work_ = {"nodes": count, "leaves": (count + len(nodes)) // 2, "values": sum(work)}
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = rows_to_predict(self, X)
        shares = mean_outputs(self.trees_, rows)
        if shares is None:
            raise InputError("X contains NaN or infinity, which a random forest cannot take.")
        return shares

    def predict(self, X: Any) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        """A table stays dense however many of its columns are one-hot."""
        return super()._keeps_dense(shape, nonzeros) or is_table(shape, nonzeros)

    def _plan(self, labels: np.ndarray, weights: np.ndarray) -> GrowthPlan:
        even = weights.min() == weights.max()
        return GrowthPlan(
            labels,
            np.cumsum(np.bincount(labels)),
            chances=np.empty(0) if even else np.cumsum(weights / weights.max()),
            sample_size=int(np.count_nonzero(weights)),
            classes=len(self.classes_),
            width=self.n_features_in_,
            draws=_features_a_node(self.max_features, self.n_features_in_),
            min_leaf=int(min(self.min_samples_leaf, len(labels))),
        )


def _features_a_node(wanted: Any, width: int) -> int:
    if wanted is None:
        return width
    if isinstance(wanted, str):
        wanted = math.sqrt(width) if wanted == "sqrt" else math.log2(width)
    elif not isinstance(wanted, Integral):
        wanted *= width
    return max(1, min(int(wanted), width))


def _starts(parts: tuple[np.ndarray, ...]) -> np.ndarray:
    """Where each array starts when they are laid end to end."""
    return np.cumsum([0, *map(len, parts[:-1])])


@kernel
def _place_thresholds(grown: np.ndarray, rows: Rows, order: np.ndarray, nodes: np.ndarray) -> None:
    for i in range(len(grown)):
        node, feature = nodes[i], grown[i, FEATURE]
        node.feature, node.child, node.threshold = 0, i, np.inf
        if feature >= 0:
            node.feature, node.child = feature, grown[i, CHILD]
            low = value_at(rows, order[grown[i, ROW_BELOW]], feature)
            high = value_at(rows, order[grown[i, ROW_ABOVE]], feature)
            middle = low / 2 + high / 2
            node.threshold = middle if low <= middle < high else low
