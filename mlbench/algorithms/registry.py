"""Every algorithm that mlbench ships, by name. Entries hold import paths, so this loads quickly."""

import pkgutil
from dataclasses import dataclass
from functools import partial
from typing import Any

from mlbench.errors import InputError
from mlbench.wording import suggestion


@dataclass(frozen=True)
class Algorithm:
    """A name, and where its estimator is. Parameters are read from the estimator itself.

    Algorithms with the same `promise` give the same answer from the same start: identical
    `labels_` for "clusters", identical `kneighbors` for "neighbours", and the same `objective_`
    within the solver's tolerance for any other. Those with `raw_columns` take nominal codes
    (named in `categorical_features`) and NaN as they are. One that is `traced` has `max_iter` and
    `objective_`, and the page draws its objective against time.
    """

    name: str
    path: str
    task: str = "classify"
    promise: str | None = None
    raw_columns: bool = False
    traced: bool = False

    def estimator_class(self) -> Any:
        return pkgutil.resolve_name(f"{__package__}.{self.path}")


_kmeans = partial(Algorithm, task="cluster", promise="clusters", traced=True)
_ALL = [
    _kmeans("kmeans.lloyd", "kmeans.lloyd:LloydKMeans"),
    _kmeans("kmeans.hamerly", "kmeans.bounded:HamerlyKMeans"),
    _kmeans("kmeans.elkan", "kmeans.bounded:ElkanKMeans"),
    Algorithm("knn.brute", "knn.brute:BruteNeighbors", promise="neighbours"),
    Algorithm("knn.filtered", "knn.filtered:FilteredNeighbors", promise="neighbours"),
    Algorithm("knn.ball_tree", "knn.indexes.ball_tree:BallTreeNeighbors", promise="neighbours"),
    Algorithm("knn.cover_tree", "knn.indexes.cover_tree:CoverTreeNeighbors", promise="neighbours"),
    Algorithm("knn.vp_tree", "knn.indexes.vp_tree:VantagePointNeighbors", promise="neighbours"),
    Algorithm("knn.ball_cover", "knn.indexes.ball_cover:BallCoverNeighbors", promise="neighbours"),
    Algorithm("logistic.lbfgs", "linear.logistic.lbfgs:LbfgsLogistic", traced=True),
    Algorithm("logistic.sgd", "linear.logistic.sgd:SgdLogistic", traced=True),
    Algorithm("logistic.dcd", "linear.logistic.dcd:DualLogistic", traced=True),
    Algorithm("logistic.kernel_sgd", "linear.logistic.kernel_sgd:KernelLogistic"),
    Algorithm("linear.passive_aggressive", "linear.passive_aggressive:PassiveAggressive"),
    Algorithm("svm.smo", "svm.smo:SmoSvm", promise="dual optimum"),
    Algorithm("svm.sgd", "svm.sgd:BudgetSvm"),
    Algorithm("svm.linear", "svm.linear:LinearSvm", traced=True),
    Algorithm("svm.rks", "svm.rks:RandomFeatureSvm"),
    Algorithm("tree.c45", "trees.c45.estimator:C45Tree", raw_columns=True),
    Algorithm("forest.random", "trees.forest.random:RandomForest"),
    Algorithm("calibrate.platt", "ensemble.platt:PlattCalibration"),
    Algorithm("stack.average", "ensemble.stacking:Average"),
    Algorithm("stack.batch", "ensemble.stacking:BatchStack"),
    Algorithm("stack.online", "ensemble.online_stacking:OnlineStack"),
]

ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}


def find(name: str) -> Algorithm:
    if name not in ALGORITHMS:
        advice = suggestion(name, ALGORITHMS, "`mlbench list` names them all.")
        raise InputError(f"{name!r} is not an algorithm. {advice}")
    return ALGORITHMS[name]


def promise_of(name: str) -> str | None:
    """None for an import path, too."""
    return ALGORITHMS[name].promise if name in ALGORITHMS else None


def create(name: str, **params: Any) -> Any:
    """A new scikit-learn estimator for the algorithm called `name`."""
    return find(name).estimator_class()(**params)
