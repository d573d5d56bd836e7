"""scikit-learn's classifiers and clusterers, each set up to solve mlbench's problem.

The builders that take `package` also serve oneDAL, which mirrors scikit-learn's modules.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module, metadata
from typing import Any

import numpy as np

from mlbench.peers.boosting.adapter import BOOSTING
from mlbench.peers.library import Problem, Unsupported
from mlbench.peers.peer import Counterpart, Peer
from mlbench.peers.scikit_learn import outcomes
from mlbench.peers.scikit_learn.either_task import COMPOSITES, in_scikit_learn, make, svm_params
from mlbench.peers.scikit_learn.regressors import REGRESSORS

# Beyond this size a solver cannot win, and even one try of it would be slow.
_MOST_HESSIAN_ROWS = 1000


def kmeans(
    package: str, algorithm: str, problem: Problem, n_clusters: int, init: Any, max_iter: int
) -> Any:
    init = init if isinstance(init, str) else np.asarray(init)
    # tol=0 stops only when no row moves.
    params = {"init": init, "n_init": 1, "tol": 0, "max_iter": max_iter}
    params["algorithm"] = problem.solver or algorithm
    return make(f"{package}.cluster", "KMeans", problem, n_clusters=n_clusters, **params)


def _single_vector_alpha(alpha: float, problem: Problem) -> float:
    """Two classes get one vector w where mlbench has ±w/2, whose squared norms sum to ‖w‖²/2."""
    return alpha / 2 if problem.classes == 2 else alpha


def _softmax_solvers(problem: Problem) -> tuple[str, ...]:
    weights = (problem.columns + 1) * (1 if problem.classes == 2 else problem.classes)
    return ("lbfgs", "newton-cg", *(["newton-cholesky"] if weights <= _MOST_HESSIAN_ROWS else []))


def lbfgs(package: str, problem: Problem, alpha: float, max_iter: int, tol: float) -> Any:
    # It adds the penalty to the sum of the losses, not their mean.
    alpha = _single_vector_alpha(alpha, problem) * problem.total_weight
    # Its threads come from BLAS and OpenMP; `n_jobs` is deprecated.
    estimator = import_module(f"{package}.linear_model").LogisticRegression
    return estimator(alpha=alpha, max_iter=max_iter, tol=tol, solver=problem.solver or "lbfgs")


def _newton_solvers(problem: Problem) -> tuple[str, ...]:
    return _softmax_solvers(problem)[::-1]


def _newton(problem: Problem, alpha: float, max_iter: int, tol: float) -> Any:
    problem = replace(problem, solver=problem.solver or _newton_solvers(problem)[0])
    return lbfgs("sklearn", problem, alpha, max_iter, tol)


def _sgd(problem: Problem, alpha: float, max_iter: int) -> Any:
    # It divides the weighted loss by the rows, where mlbench divides by the total weight.
    alpha = _single_vector_alpha(alpha, problem) * problem.total_weight / problem.rows
    if alpha == 0:
        raise Unsupported("scikit-learn's step size needs alpha > 0")
    params = {"loss": "log_loss", "alpha": alpha, "max_iter": max_iter, "tol": None}
    return make("sklearn.linear_model", "SGDClassifier", problem, **params)


def _dcd(problem: Problem, C: float, tol: float, max_iter: int) -> Any:
    dual = problem.solver != "primal"
    # The primal test is relative to the first gradient: a hundredth gives the dual's accuracy.
    tol = tol if dual else tol / 100
    binary = import_module("sklearn.linear_model").LogisticRegression(
        solver="liblinear",
        dual=dual,
        alpha=1 / C,
        tol=tol,
        max_iter=max_iter,
        random_state=problem.seed,
    )
    return make(COMPOSITES, "OneVsAll", problem, estimator=binary)


def _linear_svm(problem: Problem, C: float, tol: float, max_iter: int) -> Any:
    params = {"loss": "hinge", "dual": True, "C": C, "tol": tol, "max_iter": max_iter}
    binary = make("sklearn.svm", "LinearSVC", problem, **params)
    return make(COMPOSITES, "OneVsOne", problem, estimator=binary)


def _squared_hinge(problem: Problem, C: float, tol: float, max_iter: int) -> Any:
    dual = problem.solver == "dual"
    # LIBLINEAR's own defaults are a thousand times apart.
    params = {"dual": dual, "C": C, "tol": 1000 * tol if dual else tol, "max_iter": max_iter}
    binary = make("sklearn.svm", "LinearSVC", problem, **params)
    in_threads = problem.classes > 2 and problem.threads > 1
    return make(COMPOSITES, "OneVsAll", problem, estimator=binary) if in_threads else binary


def _rks(
    problem: Problem, C: float, tol: float, max_iter: int, gamma: float | str, n_components: int
) -> Any:
    params = {"gamma": gamma, "n_components": n_components}
    features = make("sklearn.kernel_approximation", "RBFSampler", problem, **params)
    svm = _linear_svm(problem, C, tol, max_iter)
    return make(COMPOSITES, "ClassifierOnFeatures", problem, features=features, model=svm)


def smo(
    package: str, problem: Problem, C: float, gamma: Any, tol: float, cache: str, cache_size: float
) -> Any:
    params = svm_params(problem, C, gamma, tol, cache, cache_size)
    return make(f"{package}.svm", "SVC", problem, **params)


def _cart(problem: Problem, min_samples_leaf: int) -> Any:
    params = {"criterion": "entropy", "min_samples_leaf": min_samples_leaf}
    return make("sklearn.tree", "DecisionTreeClassifier", problem, **params)


_COUNTERPARTS = {
    "kmeans.lloyd": Counterpart(
        partial(kmeans, "sklearn", "lloyd"), outcomes.kmeans, solvers=lambda _: ("lloyd", "elkan")
    ),
    "kmeans.elkan": Counterpart(partial(kmeans, "sklearn", "elkan"), outcomes.kmeans),
    **in_scikit_learn("Classifier"),
    "logistic.lbfgs": Counterpart(
        partial(lbfgs, "sklearn"), outcomes.lbfgs, solvers=_softmax_solvers
    ),
    "logistic.newton": Counterpart(_newton, outcomes.lbfgs, solvers=_newton_solvers),
    "logistic.sgd": Counterpart(_sgd, outcomes.sgd),
    "logistic.dcd": Counterpart(_dcd, outcomes.dcd, solvers=lambda _: ("dual", "primal")),
    "svm.smo": Counterpart(partial(smo, "sklearn"), outcomes.smo),
    "svm.linear": Counterpart(_linear_svm, outcomes.linear_svm),
    "svm.newton": Counterpart(
        _squared_hinge, outcomes.newton_svm, solvers=lambda _: ("primal", "dual")
    ),
    "svm.rks": Counterpart(_rks, outcomes.rks),
    "tree.c45": Counterpart(
        _cart,
        notes=("an unpruned CART tree, not C4.5",),
        ignores=("prune", "confidence", "categorical_features"),
    ),
}


class ScikitLearn(Peer):
    name, title = "sklearn", "scikit-learn"
    others, regressors = _COUNTERPARTS, REGRESSORS

    def version(self) -> str:
        return metadata.version("scikit-learn")

    def takes_raw_columns(self, algorithm: str) -> bool:
        return algorithm == BOOSTING

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        # LIBSVM cannot run without its cache.
        return super().offers(algorithm, params) and params.get("cache") != "none"
