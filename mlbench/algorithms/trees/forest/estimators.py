"""CART, the random forest and extra trees, for classes and for quantities.

Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984. Breiman, "Random
forests", Machine Learning 45(1), 2001.
"""

from typing import Any, ClassVar

from mlbench.algorithms.base import COUNT
from mlbench.algorithms.trees.forest.engine import ClassifyingTrees, RegressingTrees, Trees


class Cart(Trees):
    """One tree on all the rows. `random_state` chooses among cuts that tie."""

    n_estimators, _is_one_tree = 1, True

    def __init__(
        self,
        max_features: int | float | str | None = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state


class CartTree(Cart, ClassifyingTrees):
    pass


class CartRegressor(Cart, RegressingTrees):
    pass


class Forest(Trees):
    _parameter_constraints: ClassVar = Trees._parameter_constraints | {"n_estimators": [COUNT]}

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: int | float | str | None = "sqrt",
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state


class RegressionForest(Forest, RegressingTrees):
    """As in scikit-learn, a node tries every feature by default."""

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: int | float | str | None = 1.0,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        sizes = max_depth, min_samples_split, min_samples_leaf
        super().__init__(n_estimators, max_features, *sizes, random_state)


class RandomForest(Forest, ClassifyingTrees):
    """Each tree has a bootstrap sample. Sample weights are the rows' chances of being drawn."""

    _has_bootstrap = True


class RandomForestRegressor(RegressionForest):
    _has_bootstrap = True


class ExtraTrees(Forest, ClassifyingTrees):
    """Each tree has all the rows, and tries one random cut on each feature that a node draws."""

    _has_random_cuts = True


class ExtraTreesRegressor(RegressionForest):
    _has_random_cuts = True
