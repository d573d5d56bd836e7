"""Every algorithm that mlbench ships, by name. Entries hold import paths, so this loads quickly."""

import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from mlbench.algorithms import spaces
from mlbench.errors import InputError
from mlbench.wording import suggestion

OBJECTIVE_TOLERANCE = 1e-3
BLEND = "stack.average"  # when it is tuned, it chooses its members among the other tuned rows


@dataclass(frozen=True)
class Algorithm:
    """A name, where its estimator is, and a short `title` for tables.

    Algorithms with the same `promise` give the same answer from the same start: identical
    `labels_` for "clusters", identical `kneighbors` for "neighbours", and the same `objective_`
    within the `tolerance` for its parameters for any other. Those with `raw_columns` take nominal
    codes (named in `categorical_features`) and NaN as they are. One that is `traced` has `max_iter`
    and `objective_`, and the page draws its objective against time. `regressor` names a class in
    the same module, if the algorithm regresses as well as doing its own `task`. `space` has its
    settings to tune. If it `shares_work`, a search's fits use `algorithms.sharing`.
    """

    name: str
    path: str
    title: str
    description: str
    task: str = "classify"
    regressor: str | None = None
    promise: str | None = None
    raw_columns: bool = False
    traced: bool = False
    tolerance: Callable[[dict[str, Any]], float] = lambda params: OBJECTIVE_TOLERANCE
    space: spaces.Space | None = None
    shares_work: bool = False

    @property
    def module(self) -> str:
        return f"{__package__}.{self.path.partition(':')[0]}"

    @property
    def classes(self) -> dict[str, str]:
        """The name of its estimator for each task."""
        own = {self.task: self.path.partition(":")[2]}
        return own | ({"regress": self.regressor} if self.regressor else {})

    def task_for(self, wanted: str | None) -> str:
        """That task, if it does it, and otherwise its own."""
        return wanted if wanted and wanted in self.classes else self.task

    def estimator_class(self, task: str | None = None) -> Any:
        return pkgutil.resolve_name(f"{self.module}:{self.classes[self.task_for(task)]}")

    def defaults(self, task: str | None = None) -> dict[str, Any]:
        return self.estimator_class(task)().get_params(deep=False)


def _softmax_gap(params: dict[str, Any]) -> float:
    """What the stopping rule proves. With no penalty, there may be no optimum."""
    gap = max(300 * params.get("tol", 1e-4), OBJECTIVE_TOLERANCE)
    return math.inf if params.get("alpha") == 0 else gap


_softmax = partial(
    Algorithm, promise="softmax optimum", traced=True, tolerance=_softmax_gap, space=spaces.LOGISTIC
)
_kmeans = partial(Algorithm, task="cluster", promise="clusters", traced=True)


def _neighbours(name: str, path: str, title: str, description: str) -> Algorithm:
    regressor = f"{path.partition(':')[2]}Regressor"
    return Algorithm(
        name,
        path,
        title,
        description,
        regressor=regressor,
        promise="neighbours",
        space=spaces.NEIGHBOURS,
        shares_work=True,
    )


_ALL = [
    _kmeans(
        "kmeans.lloyd",
        "kmeans.lloyd:LloydKMeans",
        "Lloyd's k-means",
        "Measures every row against every centre, in each iteration.",
    ),
    _kmeans(
        "kmeans.hamerly",
        "kmeans.bounded:HamerlyKMeans",
        "Hamerly's k-means",
        "Lloyd's answer, skipping rows that cannot move.",
    ),
    _kmeans(
        "kmeans.elkan",
        "kmeans.bounded:ElkanKMeans",
        "Elkan's k-means",
        "Lloyd's answer, skipping distances that cannot matter.",
    ),
    _neighbours(
        "knn.brute",
        "knn.brute:BruteNeighbors",
        "k-NN, brute force",
        "The vote or mean of the nearest rows, found by measuring every distance.",
    ),
    _neighbours(
        "knn.filtered",
        "knn.filtered:FilteredNeighbors",
        "k-NN, filtered",
        "The same neighbours, ruling most rows out by a few principal components.",
    ),
    _neighbours(
        "knn.kd_tree",
        "knn.kd.estimator:KdTreeNeighbors",
        "k-NN, k-d tree",
        "The same neighbours, from a tree of boxes. It suits rows with few columns.",
    ),
    _neighbours(
        "knn.ball_tree",
        "knn.indexes.ball_tree:BallTreeNeighbors",
        "k-NN, ball tree",
        "The same neighbours, from a tree of nested balls.",
    ),
    _neighbours(
        "knn.cover_tree",
        "knn.indexes.cover_tree:CoverTreeNeighbors",
        "k-NN, cover tree",
        "The same neighbours, from balls that shrink at each level of a tree.",
    ),
    _neighbours(
        "knn.vp_tree",
        "knn.indexes.vp_tree:VantagePointNeighbors",
        "k-NN, VP tree",
        "The same neighbours, from a tree that splits by distance to one row.",
    ),
    _neighbours(
        "knn.ball_cover",
        "knn.indexes.ball_cover:BallCoverNeighbors",
        "k-NN, ball cover",
        "The same neighbours, from rows grouped round random representatives.",
    ),
    _softmax(
        "logistic.lbfgs",
        "linear.logistic.lbfgs:LbfgsLogistic",
        "Logistic, L-BFGS",
        "Softmax regression, solved to its optimum by a quasi-Newton method.",
    ),
    _softmax(
        "logistic.newton",
        "linear.logistic.newton:NewtonLogistic",
        "Logistic, Newton",
        "The same optimum by Newton's method. It suits many rows with few columns.",
    ),
    Algorithm(
        "logistic.sgd",
        "linear.logistic.sgd:SgdLogistic",
        "Logistic, SGD",
        "Softmax regression by stochastic gradient descent, one row a step.",
        traced=True,
    ),
    Algorithm(
        "logistic.dcd",
        "linear.logistic.dcd:DualLogistic",
        "Logistic, dual",
        "One-vs-all logistic regression by dual coordinate descent.",
        traced=True,
    ),
    Algorithm(
        "logistic.kernel_sgd",
        "linear.logistic.kernel_sgd:KernelLogistic",
        "Kernel logistic",
        "Logistic regression with an RBF kernel, on a budget of basis vectors.",
    ),
    Algorithm(
        "linear.passive_aggressive",
        "linear.passive_aggressive:PassiveAggressive",
        "Passive-aggressive",
        "An online linear model that changes just enough to get each row right.",
    ),
    Algorithm(
        "linear.ridge",
        "linear.squares.ridge:Ridge",
        "Ridge regression",
        "Least squares with a penalty on the weights' squares, solved to its optimum.",
        task="regress",
        promise="ridge optimum",
        space=spaces.RIDGE,
        shares_work=True,
    ),
    Algorithm(
        "linear.elastic_net",
        "linear.squares.elastic_net:ElasticNet",
        "Elastic net",
        "Least squares with penalties that set some weights to zero, by coordinate descent.",
        task="regress",
        traced=True,
        space=spaces.ELASTIC_NET,
    ),
    Algorithm(
        "svm.smo",
        "svm.smo:SmoSvm",
        "RBF SVM",
        "The exact support vector machine, by sequential minimal optimisation.",
        regressor="SmoSvr",
        promise="dual optimum",
        space=spaces.KERNEL_SVM,
        shares_work=True,
    ),
    Algorithm(
        "svm.sgd",
        "svm.sgd:BudgetSvm",
        "RBF SVM by SGD",
        "An approximate SVM that keeps a fixed number of support vectors.",
    ),
    Algorithm(
        "svm.linear",
        "svm.linear:LinearSvm",
        "Linear SVM",
        "A linear SVM for each pair of classes, by dual coordinate descent.",
        traced=True,
        space=spaces.LINEAR_SVM,
    ),
    Algorithm(
        "svm.newton",
        "svm.newton:NewtonSvm",
        "Linear SVM, Newton",
        "A linear SVM for each class, with the squared hinge, by Newton's method.",
        traced=True,
        space=spaces.LINEAR_SVM,
    ),
    Algorithm(
        "svm.rks",
        "svm.rks:RandomFeatureSvm",
        "Random-feature SVM",
        "A linear SVM, or ridge, on random features that approximate the RBF kernel.",
        regressor="RandomFeatureRidge",
        space=spaces.RANDOM_FEATURES,
    ),
    Algorithm(
        "tree.c45",
        "trees.c45.estimator:C45Tree",
        "C4.5 tree",
        "One decision tree, which takes nominal and missing values as they are.",
        raw_columns=True,
        space=spaces.C45,
    ),
    Algorithm(
        "tree.cart",
        "trees.forest.estimators:CartTree",
        "CART tree",
        "One unpruned binary tree, as scikit-learn grows it.",
        regressor="CartRegressor",
        space=spaces.CART,
    ),
    Algorithm(
        "forest.random",
        "trees.forest.estimators:RandomForest",
        "Random forest",
        "The mean of many trees, each grown on a random sample of the rows.",
        regressor="RandomForestRegressor",
        space=spaces.RANDOM_FOREST,
    ),
    Algorithm(
        "forest.extra",
        "trees.forest.estimators:ExtraTrees",
        "Extra trees",
        "The mean of many trees, each of which cuts at random thresholds.",
        regressor="ExtraTreesRegressor",
        space=spaces.EXTRA_TREES,
    ),
    Algorithm(
        "boost.histogram",
        "trees.boost.estimators:BoostedClassifier",
        "Gradient boosting",
        "A sum of small trees, each of which corrects those before it.",
        regressor="BoostedRegressor",
        raw_columns=True,
        traced=True,
        space=spaces.BOOSTING,
        shares_work=True,
    ),
    Algorithm(
        "calibrate.platt",
        "ensemble.platt:PlattCalibration",
        "Platt calibration",
        "Turns another model's scores into probabilities.",
    ),
    Algorithm(
        "stack.average",
        "ensemble.stacking:Average",
        "Average of models",
        "The mean of several models' probabilities or predictions.",
        regressor="AverageRegressor",
    ),
    Algorithm(
        "stack.batch",
        "ensemble.stacking:BatchStack",
        "Stacking",
        "A final model that learns from other models' held-out predictions.",
        regressor="BatchStackRegressor",
    ),
    Algorithm(
        "stack.online",
        "ensemble.online_stacking:OnlineStack",
        "Online stacking",
        "Stacking in which every model learns as the rows arrive.",
    ),
]

ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}


def find(name: str) -> Algorithm:
    if name not in ALGORITHMS:
        advice = suggestion(name, ALGORITHMS, "`mlbench list` names them all.")
        raise InputError(f"{name!r} is not an algorithm. {advice}")
    return ALGORITHMS[name]


def space_of(name: str) -> spaces.Space:
    """Of an algorithm that can be tuned."""
    space = ALGORITHMS[name].space
    assert space
    return space


def promise_of(name: str) -> str | None:
    """None for an import path, too."""
    return ALGORITHMS[name].promise if name in ALGORITHMS else None


def create(name: str, task: str | None = None, **params: Any) -> Any:
    """A new scikit-learn estimator for the algorithm called `name`. One that does two tasks
    classifies, unless `task` is "regress"."""
    algorithm = find(name)
    if task and task not in algorithm.classes:
        raise InputError(f"the task of {name} is {' or '.join(algorithm.classes)}, not {task!r}.")
    return algorithm.estimator_class(task)(**params)
