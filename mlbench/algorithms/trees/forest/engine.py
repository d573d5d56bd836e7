"""What CART, the random forest and extra trees share: fitting unpruned trees, and their mean."""

import math
import threading
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from mlbench.algorithms.base import COUNT, Classifier, Regressor, Supervised, is_table
from mlbench.algorithms.trees.forest.bags import FULL_SCALE, GrowthPlan
from mlbench.algorithms.trees.forest.growth import (
    CHILD,
    FEATURE,
    ROW_ABOVE,
    ROW_BELOW,
    Grower,
    with_subtrees,
)
from mlbench.algorithms.trees.forest.tables.search import as_table, suits_table
from mlbench.algorithms.trees.shared.inputs import rows_to_predict, value_at
from mlbench.algorithms.trees.shared.packed import NODE, PackedTrees, mean_outputs
from mlbench.algorithms.trees.shared.ranks import DenseRanks, ranked
from mlbench.algorithms.validation import checked_weights, draw_seed
from mlbench.errors import InputError
from mlbench.kernels.jit import kernel
from mlbench.kernels.parallel import each
from mlbench.kernels.random import new_states, uniform
from mlbench.kernels.rows import Rows, frozen

_SHARE = Interval(RealNotInt, 0, 1, closed="right")
_FEWEST_SHARED_ROWS = 3000


class Trees(Supervised):
    """`min_samples_leaf` and `min_samples_split` count distinct rows, whatever their weights.
    After `fit`, `trees_` holds the nodes."""

    n_estimators: int
    max_features: Any
    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    random_state: Any
    _is_one_tree: ClassVar[bool] = False
    _has_bootstrap: ClassVar[bool] = False
    _has_random_cuts: ClassVar[bool] = False
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_features": [COUNT, _SHARE, StrOptions({"sqrt", "log2"}), None],
        "max_depth": [COUNT, None],
        "min_samples_split": [Interval(Integral, 2, None, closed="left")],
        "min_samples_leaf": [COUNT],
        "random_state": ["random_state"],
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, target = self._training_set(X, y)
        order, ordered = self._in_order(target)
        plan = self._plan(ordered, checked_weights(sample_weight, target)[order])
        ranks: Any = ranked(rows, order, spaced=self._has_random_cuts)
        if isinstance(ranks, DenseRanks) and not self._has_random_cuts:
            regresses = plan.quantities is not None
            if regresses or suits_table(ranks, rows.shape, plan.outputs, plan.draws):
                ranks = as_table(ranks, rows.shape, with_rows=regresses)
        seed, own = draw_seed(self.random_state), threading.local()
        states = new_states(seed, self.n_estimators)
        is_shared = self._is_one_tree and len(order) >= _FEWEST_SHARED_ROWS

        def grower() -> Grower:
            if not hasattr(own, "grower"):
                own.grower = Grower(ranks, plan, self._has_random_cuts)
            return own.grower

        def grow(stream: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
            tree = grower().grow(states[stream], is_shared)
            if is_shared:
                top, deferred = tree.copy(), grower().deferred_nodes(tree)
                tasks = list(zip(deferred, new_states(seed, 1 + len(deferred))[1:]))
                tree = with_subtrees(
                    top, deferred, each(lambda task: grower().grow_subtree(*task), tasks)
                )
            nodes = np.empty(len(tree.nodes), NODE)
            state = states[stream][::-1][: None if self._has_random_cuts else 0].copy()
            _place_thresholds(tree.nodes, rows, order, state, nodes)
            return nodes, tree.nodes[:, CHILD].astype(np.uint32), tree.leaf_values, tree.work

        nodes, outcomes, values, work = zip(*each(grow, range(self.n_estimators)))
        self.trees_ = PackedTrees(
            # NumPy copies bytes far sooner than records.
            np.concatenate([tree.view(np.uint8) for tree in nodes]).view(NODE),
            np.concatenate(outcomes),
            _starts(nodes),
            np.concatenate(values),
            _starts(values),
        )
        count = len(self.trees_.nodes)
        self.work_ = {"nodes": count, "leaves": (count + len(nodes)) // 2, "values": sum(work)}
        return self

    def _in_order(self, target: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """The rows in order of target, and the fields of the plan that describe it."""
        raise NotImplementedError

    def _outputs(self, X: Any) -> np.ndarray:
        rows = rows_to_predict(self, X)
        outputs = mean_outputs(self.trees_, rows)
        if outputs is None:
            raise InputError("X contains NaN or infinity, which these trees cannot take.")
        return outputs

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        """A table stays dense however many of its columns are one-hot."""
        return super()._keeps_dense(shape, nonzeros) or is_table(shape, nonzeros)

    def _plan(self, target: dict[str, Any], weights: np.ndarray) -> GrowthPlan:
        count, is_even = len(weights), weights.min() == weights.max()
        is_drawn_unevenly = self._has_bootstrap and not is_even
        exact = weights[: 0 if self._has_bootstrap else None] / weights.max()
        return GrowthPlan(
            chances=np.cumsum(weights / weights.max()) if is_drawn_unevenly else np.empty(0),
            sample_size=int(np.count_nonzero(weights)) * self._has_bootstrap,
            weights=exact,
            whole_weights=_whole(weights) if len(exact) else np.empty(0, np.int32),
            width=self.n_features_in_,
            draws=_features_a_node(self.max_features, self.n_features_in_),
            min_leaf=int(min(self.min_samples_leaf, count)),
            min_split=int(min(max(self.min_samples_split, 2 * self.min_samples_leaf), count + 1)),
            max_depth=int(min(self.max_depth or count, count)),
            **target,
        )


class ClassifyingTrees(Trees, Classifier):
    """Cuts lower the Gini index, and a leaf holds each class's share."""

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._outputs(X)

    def predict(self, X: Any) -> np.ndarray:
        winners = self._outputs(X).argmax(axis=1)
        return self.classes_[winners]

    def _in_order(self, target: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        classes = len(self.classes_)
        order = np.argsort(target.astype(np.min_scalar_type(classes)), kind="stable")
        fields = {"labels": target[order], "class_ends": np.cumsum(np.bincount(target))}
        return order, fields | {"outputs": classes, "quantities": None}


class RegressingTrees(Trees, Regressor):
    """Cuts lower the squared error, and a leaf holds its rows' mean."""

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)[:, 0]

    def _in_order(self, target: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        order = np.argsort(target)
        quantities = frozen(target[order])
        ranks = np.cumsum(np.append(False, quantities[1:] != quantities[:-1]), dtype=np.int32)
        # Ties go in order of row. A stable sort of the floats would take several times as long.
        order = np.sort(ranks.astype(np.int64) << 32 | order) & 0xFFFFFFFF
        fields = {"labels": ranks, "class_ends": np.empty(0, np.int64)}
        return order, fields | {"outputs": 1, "quantities": quantities}


def _whole(weights: np.ndarray) -> np.ndarray:
    """Whole weights stay as they are. Others are scaled up and rounded, though never to zero."""
    if weights.sum() > FULL_SCALE or (weights != np.floor(weights)).any():
        shares = weights / weights.max()
        weights = np.maximum(np.rint(shares * (FULL_SCALE / shares.sum())), weights > 0)
    return weights.astype(np.int32)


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
def _place_thresholds(
    grown: np.ndarray, rows: Rows, order: np.ndarray, state: np.ndarray, nodes: np.ndarray
) -> None:
    """Halfway between the values beside each cut or, given a `state`, anywhere between them."""
    for i in range(len(grown)):
        node, feature = nodes[i], grown[i, FEATURE]
        node.feature, node.child, node.threshold = 0, i, np.inf
        if feature >= 0:
            node.feature, node.child = feature, grown[i, CHILD]
            low = value_at(rows, order[grown[i, ROW_BELOW]], feature)
            high = value_at(rows, order[grown[i, ROW_ABOVE]], feature)
            share = uniform(state) if len(state) else 0.5
            middle = low * (1 - share) + high * share
            node.threshold = middle if low <= middle < high else low
