"""The objective, convergence and work of a fitted model with scikit-learn's attributes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import sparse

from mlbench.peers import objectives
from mlbench.peers.library import Outcome
from mlbench.peers.peer import Fitted


def _iterated(fitted: Fitted, objective: float, counts: list[int]) -> Outcome:
    converged = max(counts) < fitted.settings["max_iter"]
    return Outcome(objective, converged, {"iterations": sum(counts)})


def _positions(fitted: Fitted) -> np.ndarray:
    return np.searchsorted(fitted.model.classes_, fitted.y)


def kmeans(fitted: Fitted) -> Outcome:
    model = fitted.model
    inertia = objectives.inertia(fitted.X, fitted.weights, model.cluster_centers_, model.labels_)
    return _iterated(fitted, inertia, [int(model.n_iter_)])


def _softmax(fitted: Fitted) -> float:
    coef, intercept = fitted.model.coef_, fitted.model.intercept_
    if len(coef) == 1:
        coef, intercept = np.vstack([0 * coef, coef]), np.append(0, intercept)
    y, alpha = _positions(fitted), fitted.settings["alpha"]
    return objectives.softmax(fitted.X, y, fitted.weights, coef, intercept, alpha)


def lbfgs(fitted: Fitted) -> Outcome:
    return _iterated(fitted, _softmax(fitted), [int(np.max(fitted.model.n_iter_))])


def sgd(fitted: Fitted) -> Outcome:
    notes = ("one-vs-all, not softmax",) if len(fitted.model.classes_) > 2 else ()
    return Outcome(_softmax(fitted), work={"epochs": int(fitted.model.n_iter_)}, notes=notes)


def _liblinear(
    fitted: Fitted, signs: np.ndarray, loss: Callable[[np.ndarray], np.ndarray]
) -> Outcome:
    """`signs` has shape (classes, models)."""
    models = getattr(fitted.model, "estimators_", [fitted.model])
    objective = objectives.binary_primals(
        fitted.X,
        signs[_positions(fitted)],
        fitted.weights,
        np.vstack([model.coef_ for model in models]),
        np.hstack([model.intercept_ for model in models]),
        fitted.settings["C"],
        loss,
    )
    return _iterated(fitted, objective, [int(np.max(model.n_iter_)) for model in models])


def _one_vs_all(fitted: Fitted, loss: Callable[[np.ndarray], np.ndarray]) -> Outcome:
    classes = len(fitted.model.classes_)
    signs = 2 * np.eye(classes, dtype=np.int8) - 1
    return _liblinear(fitted, signs[:, 1:] if classes == 2 else signs, loss)


def dcd(fitted: Fitted) -> Outcome:
    return _one_vs_all(fitted, objectives.logistic)


def newton_svm(fitted: Fitted) -> Outcome:
    return _one_vs_all(fitted, lambda margins: objectives.hinge(margins) ** 2)


def linear_svm(fitted: Fitted) -> Outcome:
    one_hot = np.eye(len(fitted.model.classes_), dtype=np.int8)
    signs = np.column_stack([second - first for first, second in combinations(one_hot, 2)])
    return _liblinear(fitted, signs, objectives.hinge)


def rks(fitted: Fitted) -> Outcome:
    model = fitted.model
    mapped = replace(fitted, model=model.model_, X=model.features_.transform(fitted.X))
    return linear_svm(mapped)


def smo(fitted: Fitted) -> Outcome:
    model, gamma = fitted.model, objectives.rbf_gamma(fitted.settings["gamma"], fitted.X)
    alphas = model.dual_coef_.toarray() if sparse.issparse(model.dual_coef_) else model.dual_coef_
    owners = np.repeat(np.arange(len(model.n_support_)), model.n_support_)
    objective = 0.0
    for i, j in combinations(range(len(model.n_support_)), 2):
        # LIBSVM's layout: a vector has one coefficient for each class but its own.
        pair = (owners == i) * alphas[j - 1] + (owners == j) * alphas[i]
        used = np.flatnonzero(pair)
        objective += objectives.rbf_dual(model.support_vectors_[used], pair[used], gamma)
    work = {"support_vectors": len(owners), "iterations": int(np.sum(model.n_iter_))}
    return Outcome(objective, model.fit_status_ == 0, work)
