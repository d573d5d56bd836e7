"""Weka's counterparts, with its own normalisation turned off wherever it can be."""

import itertools
import math
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.peers import objectives
from mlbench.peers.library import Outcome, Problem, Unsupported
from mlbench.peers.peer import Counterpart, Fitted, Peer
from mlbench.peers.scikit_learn import outcomes
from mlbench.peers.weka import jvm

_EUCLIDEAN = "weka.core.EuclideanDistance -D"
_SUPPORT = "weka.classifiers.functions.supportVector"
_CACHE_BUCKET_BYTES = 64  # four keys and four values


def _model(kind: str, command: Any, categorical_features: Any = None) -> Any:
    estimator = getattr(import_module("mlbench.peers.weka.estimators"), kind)
    return estimator(command, categorical_features)


def _command(weka_class: str, *flags: str, **options: Any) -> list[str]:
    pairs = [(f"-{letter}", str(value)) for letter, value in options.items()]
    return [f"weka.{weka_class}", *flags, *itertools.chain(*pairs)]


def _java_seed(problem: Problem) -> int:
    return problem.seed % 2**31


def _kmeans(problem: Problem, n_clusters: int, max_iter: int) -> Any:
    options = {"N": n_clusters, "I": max_iter, "S": _java_seed(problem), "A": _EUCLIDEAN}
    # -O keeps the labels; -M skips a pass that imputes.
    return _model("WekaKMeans", _command("clusterers.SimpleKMeans", "-O", "-M", **options))


def _neighbors(search: str, problem: Problem, n_neighbors: int) -> Any:
    search = f'weka.core.neighboursearch.{search} -A "{_EUCLIDEAN}"'
    return _model("WekaClassifier", _command("classifiers.lazy.IBk", K=n_neighbors, A=search))


def _logistic(problem: Problem, alpha: float, max_iter: int) -> Any:
    # It adds ridge·‖w‖² to the summed loss. Two classes share one vector, which halves the penalty.
    ridge = alpha * problem.total_weight / (4 if problem.classes == 2 else 2)
    # -D logs each iteration, for the driver to count.
    command = _command("classifiers.functions.Logistic", "-D", R=ridge, M=max_iter)
    return _model("WekaClassifier", command)


def _describe_logistic(fitted: Fitted) -> Outcome:
    [iterations], columns, intercept, *weights = fitted.model.describe()
    coef = np.zeros((len(intercept) + 1, fitted.X.shape[1]))  # the last class is fixed at zero
    coef[:-1, columns.astype(np.intp)] = np.transpose(weights)
    y, alpha = np.searchsorted(fitted.model.classes_, fitted.y), fitted.settings["alpha"]
    objective = objectives.softmax(
        fitted.X, y, fitted.weights, coef, np.append(intercept, 0), alpha
    )
    converged = bool(iterations < fitted.settings["max_iter"])
    return Outcome(objective, converged, {"iterations": int(iterations)})


def _cache_buckets(problem: Problem, cache: str, megabytes: float) -> int:
    """Weka's code for the cache: a prime number of hash buckets, 0 for full, or -1 for none."""
    if cache != "rows":
        return {"full": 0, "none": -1}[cache]
    # It clears the whole table for each pair of classes, so more than a pair needs would cost time.
    pair_rows = 2 * problem.rows / max(problem.classes, 2)
    least = max(3, int(min(megabytes * 2**20 / _CACHE_BUCKET_BYTES, pair_rows**2 / 4, 2**28)))
    return next(
        n for n in itertools.count(least) if all(n % d for d in range(2, math.isqrt(n) + 1))
    )


def _rbf(gamma: Any, buckets: int, X: Any) -> str:
    return f"{_SUPPORT}.RBFKernel -C {buckets} -G {objectives.rbf_gamma(gamma, X)}"


def _smo_command(problem: Problem, C: float, gamma: Any, tol: float, buckets: int, X: Any) -> Any:
    kernel = _rbf(gamma, buckets, X)
    # It stops at a gap of twice -L, where LIBSVM stops at `tol`. -N 2 leaves the scaling alone.
    return _command(
        "classifiers.functions.SMO", C=C, L=tol / 2, N=2, W=_java_seed(problem), K=kernel
    )


def _smo(problem: Problem, C: float, gamma: Any, tol: float, cache: str, cache_size: float) -> Any:
    buckets = _cache_buckets(problem, cache, cache_size)
    return _model("WekaClassifier", partial(_smo_command, problem, C, gamma, tol, buckets))


def _describe_smo(fitted: Fitted) -> Outcome:
    gamma = objectives.rbf_gamma(fitted.settings["gamma"], fitted.X)
    parts, objective = fitted.model.describe(), 0.0
    for first in range(0, len(parts), 4):
        alphas, values, columns, starts = parts[first : first + 4]
        arrays = values, columns.astype(np.intp), starts.astype(np.intp)
        vectors = sparse.csr_array(arrays, shape=(len(alphas), fitted.X.shape[1]))
        objective += objectives.rbf_dual(vectors, alphas, gamma)
    return Outcome(objective, converged=True)  # it has no iteration cap


def _smo_reg(
    problem: Problem,
    C: float,
    gamma: Any,
    epsilon: float,
    tol: float,
    cache: str,
    cache_size: float,
) -> Any:
    if problem.weighted:
        raise Unsupported("Weka's SMOreg ignores the rows' weights")
    buckets = _cache_buckets(problem, cache, cache_size)
    solver = f"{_SUPPORT}.RegSMOImproved -L {epsilon} -T {tol / 2} -W {_java_seed(problem)} -V"

    def command(X: Any) -> list[str]:
        kernel = _rbf(gamma, buckets, X)
        return _command("classifiers.functions.SMOreg", C=C, N=2, I=solver, K=kernel)

    return _model("WekaRegressor", command)


def _describe_smo_reg(fitted: Fitted) -> Outcome:
    [beta] = fitted.model.describe()
    return Outcome(objectives.svr_dual(fitted.X, fitted.y, beta, fitted.settings), converged=True)


def _j48(
    problem: Problem,
    prune: bool,
    min_samples_leaf: int,
    confidence: float,
    categorical_features: Any,
) -> Any:
    pruning = ["-C", str(confidence)] if prune else ["-U"]
    command = _command("classifiers.trees.J48", *pruning, M=min_samples_leaf)
    nominal = dict(problem.nominal) if categorical_features is None else categorical_features
    return _model("WekaClassifier", command, nominal)


def _features_a_split(max_features: Any, columns: int) -> int:
    if isinstance(max_features, int):
        return max_features
    if isinstance(max_features, float):
        return max(1, int(max_features * columns))
    named = {"sqrt": math.sqrt(columns), "log2": math.log2(columns), None: columns}
    return max(1, int(named[max_features]))


def _forest(problem: Problem, n_estimators: int, max_features: Any) -> Any:
    features = _features_a_split(max_features, problem.columns)
    options = {"I": n_estimators, "K": features, "S": _java_seed(problem)}
    return _model("WekaClassifier", _command("classifiers.trees.RandomForest", **options))


_COUNTERPARTS = {
    "kmeans.lloyd": Counterpart(
        _kmeans, outcomes.kmeans, notes=("starts from other centres",), ignores=("init",)
    ),
    "knn.brute": Counterpart(partial(_neighbors, "LinearNNSearch")),
    "knn.ball_tree": Counterpart(partial(_neighbors, "BallTree")),
    "knn.cover_tree": Counterpart(partial(_neighbors, "CoverTree")),
    "logistic.lbfgs": Counterpart(
        _logistic,
        _describe_logistic,
        notes=("dense BFGS, to its own tolerance, with the penalty on standardised columns",),
        ignores=("tol",),
    ),
    "svm.smo": Counterpart(_smo, _describe_smo),
    "tree.c45": Counterpart(_j48),
    "forest.random": Counterpart(
        _forest, notes=("splits by entropy; includes an out-of-bag pass",)
    ),
}
_REGRESSORS = {"svm.smo": Counterpart(_smo_reg, _describe_smo_reg)}


class Weka(Peer):
    name, title = "weka", "Weka"
    is_tunable = False  # it has one thread and one solver, and each try would start Java
    is_traceable = False  # its driver keeps its own clock
    others, regressors = _COUNTERPARTS, _REGRESSORS

    def missing(self) -> str | None:
        return jvm.missing()

    def version(self) -> str:
        return jvm.version()

    def takes_raw_columns(self, algorithm: str) -> bool:
        return algorithm == "tree.c45"

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        outcome = super().outcome(algorithm, params, model, X, y, weights)
        return replace(
            outcome,
            notes=(*outcome.notes, "runs on one thread"),
            seconds=(model.fit_seconds_, model.predict_seconds_),
            # Java counts its heap in regions of megabytes: zero means too little to tell.
            peak_memory_bytes=model.peak_memory_bytes_ or None,
        )
