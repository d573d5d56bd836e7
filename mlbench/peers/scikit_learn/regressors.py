"""scikit-learn's regressors, each set up to solve mlbench's problem, and their objectives."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.algorithms.registry import find
from mlbench.peers import objectives
from mlbench.peers.library import Outcome, Problem
from mlbench.peers.peer import Counterpart, Fitted
from mlbench.peers.scikit_learn.either_task import COMPOSITES, in_scikit_learn, make, svm_params

_MOST_GRAM_ROWS = 5000


def _ridge_solvers(problem: Problem) -> tuple[str, ...]:
    """On sparse rows, its Cholesky cannot fit a bias."""
    is_direct = not problem.sparse and min(problem.rows, problem.columns) <= _MOST_GRAM_ROWS
    return (*["cholesky"] * is_direct, "sparse_cg", "lsqr")


def ridge(package: str, problem: Problem, alpha: float, tol: float, max_iter: int) -> Any:
    solver = problem.solver or (_ridge_solvers(problem)[0] if package == "sklearn" else "auto")
    # Its `tol` bounds the residual of the equations, whose square the gap follows.
    limits = {"tol": tol**0.5 / 100, "max_iter": max_iter} if package == "sklearn" else {}
    estimator = import_module(f"{package}.linear_model").Ridge
    return estimator(alpha=alpha * problem.total_weight, solver=solver, **limits)


def _squares(fitted: Fitted, l1: float, l2: float) -> float:
    model = fitted.model
    return objectives.squares(
        fitted.X, fitted.y, fitted.weights, model.coef_, model.intercept_, l1, l2
    )


def describe_ridge(fitted: Fitted) -> Outcome:
    return Outcome(_squares(fitted, 0, fitted.settings["alpha"]))


def _descents(problem: Problem) -> tuple[str, ...]:
    has_gram = not problem.sparse and problem.columns <= min(2 * problem.rows, _MOST_GRAM_ROWS)
    return (*["gram"] * has_gram, "residual")


def _elastic_net(problem: Problem, alpha: float, l1_ratio: float, tol: float, max_iter: int) -> Any:
    precompute = (problem.solver or _descents(problem)[0]) == "gram"
    params = {"alpha": alpha, "l1_ratio": l1_ratio, "tol": tol, "max_iter": max_iter}
    return make("sklearn.linear_model", "ElasticNet", problem, precompute=precompute, **params)


def _describe_elastic_net(fitted: Fitted) -> Outcome:
    alpha, share, passes = (
        fitted.settings["alpha"],
        fitted.settings["l1_ratio"],
        fitted.model.n_iter_,
    )
    objective = _squares(fitted, alpha * share, alpha * (1 - share))
    return Outcome(objective, passes < fitted.settings["max_iter"], {"passes": int(passes)})


def svr(
    package: str,
    problem: Problem,
    C: float,
    gamma: float | str,
    epsilon: float,
    tol: float,
    cache: str,
    cache_size: float,
) -> Any:
    params = svm_params(problem, C, gamma, tol, cache, cache_size)
    return make(f"{package}.svm", "SVR", problem, epsilon=epsilon, **params)


def describe_svr(fitted: Fitted) -> Outcome:
    model, weights = fitted.model, fitted.weights
    found = model.dual_coef_.toarray() if sparse.issparse(model.dual_coef_) else model.dual_coef_
    rows, beta = np.arange(len(fitted.y)), np.zeros(len(fitted.y))
    if weights is not None and type(model).__module__.startswith("sklearn."):
        rows = rows[weights > 0]  # LIBSVM numbers only these
    beta[rows[model.support_]] = found[0]
    objective = objectives.svr_dual(fitted.X, fitted.y, beta, fitted.settings)
    work = {"support_vectors": found.shape[1], "iterations": int(np.sum(model.n_iter_))}
    return Outcome(objective, model.fit_status_ == 0, work)


def _rks(problem: Problem, C: float, gamma: float | str, n_components: int) -> Any:
    params = {"gamma": gamma, "n_components": n_components}
    features = make("sklearn.kernel_approximation", "RBFSampler", problem, **params)
    linear = make("sklearn.linear_model", "Ridge", problem, alpha=1 / C, copy_X=False)
    return make(COMPOSITES, "RegressorOnFeatures", problem, features=features, model=linear)


def _describe_rks(fitted: Fitted) -> Outcome:
    model, weights = fitted.model, fitted.weights
    cost = fitted.settings["C"] * (len(fitted.y) if weights is None else weights.sum())
    mapped = replace(fitted, model=model.model_, X=model.features_.transform(fitted.X))
    return Outcome(cost * _squares(mapped, 0, 1 / cost))


def _default(name: str, problem: Problem) -> Any:
    """The counterpart of an algorithm that a stack takes by default."""
    return REGRESSORS[name].from_settings(problem, find(name).defaults("regress"))


def _members(problem: Problem, estimators: Any) -> Any:
    names = find("stack.average").estimator_class("regress").default_parts
    return estimators or [(name, _default(name, problem)) for name in names]


def _average(problem: Problem, estimators: Any) -> Any:
    # Its members have the threads. Its own `n_jobs` would start processes.
    return import_module("sklearn.ensemble").VotingRegressor(_members(problem, estimators))


def _stack(problem: Problem, estimators: Any, final_estimator: Any, cv: int) -> Any:
    folds = make("sklearn.model_selection", "KFold", problem, n_splits=cv, shuffle=True)
    if final_estimator is None:
        final_estimator = _default("linear.ridge", replace(problem, sparse=False))
    stack = import_module("sklearn.ensemble").StackingRegressor
    return stack(_members(problem, estimators), final_estimator, cv=folds)


REGRESSORS: dict[str, Counterpart] = {
    **in_scikit_learn("Regressor"),
    "linear.ridge": Counterpart(partial(ridge, "sklearn"), describe_ridge, solvers=_ridge_solvers),
    "linear.elastic_net": Counterpart(_elastic_net, _describe_elastic_net, solvers=_descents),
    "svm.smo": Counterpart(partial(svr, "sklearn"), describe_svr),
    "svm.rks": Counterpart(_rks, _describe_rks),
    "stack.average": Counterpart(_average),
    "stack.batch": Counterpart(_stack),
}
