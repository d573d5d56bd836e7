"""Each convex linear solver is within its tolerance of the optimum, or says that it is not."""

import warnings
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from mlbench import create
from tests.algorithms.linear import reference

# The most that a converged fit's objective may exceed the optimum at the default `tol`, as a share.
# L-BFGS proves only 3% with many rows, by a bound that is loose there.
ALLOWED = {
    "logistic.lbfgs": 0.01,
    "logistic.newton": 0.01,
    "logistic.dcd": 0.01,
    "svm.linear": 0.03,
}
SOFTMAX = ["logistic.lbfgs", "logistic.newton"]
KINDS = ["tall", "wide", "unscaled", "far", "separable"]
# Coordinate descent may run out of passes on these. Every other case must converge.
ILL_CONDITIONED = ["unscaled", "far"]


def draw(kind, classes, dtype, is_sparse, weighted, seed):
    rng = np.random.default_rng(seed)
    rows, columns = (40, 1500) if kind == "wide" else (300, 5)
    y = rng.permutation(np.maximum(np.arange(rows) % (classes + 1) - 1, 0))
    apart = {"wide": 0.2, "separable": 6}.get(kind, 1)
    X = rng.normal(size=(rows, columns)) + apart * np.eye(classes, columns)[y]
    if kind == "wide":
        X *= 10 ** rng.uniform(-1, 2)
    elif kind == "unscaled":
        X = (X + rng.uniform(0, 3, columns)) * 10 ** rng.uniform(-3, 6, columns)
    elif kind == "far":
        X[:, :2] = X[:, :2] * 10 ** rng.uniform(0, 7, 2) + [1.7e9, -1e5]
    if is_sparse and kind == "wide":
        X *= rng.random(X.shape) < 0.05
    elif is_sparse:
        X = np.hstack([X, rng.random((rows, 5)) < 0.05, np.zeros((rows, 70))])
    weights = rng.integers(0, 4, rows) * rng.uniform(0.5, 1, rows) if weighted else np.ones(rows)
    return X.astype(dtype), y, weights


def objectives(name, model, X, y, weights):
    """The model's objective, the optimum, and the objective of no weights at all."""
    used = X.any(axis=0)
    X, coef = X[:, used].astype(np.float64), model.coef_[:, used]
    if name in SOFTMAX:
        problem = (X, y, weights, model.alpha)
        ours = reference.softmax_value(*problem, coef, model.intercept_)
        return ours, reference.softmax_optimum(*problem), np.log(len(model.classes_))
    hinge, totals = name == "svm.linear", np.zeros(3)
    for signs, w, b in zip(reference.signs_of_machines(y, hinge), coef, model.intercept_):
        Z = signs[:, None] * np.column_stack([X, np.ones(len(y))])
        costs = model.C * weights * np.abs(signs)
        totals += [
            reference.machine_value(Z, costs, hinge, np.append(w, b)),
            reference.machine_optimum(Z, costs, hinge),
            reference.machine_optimum(Z[:, -1:], costs, hinge),
        ]
    return totals


def check(name, kind, classes, dtype, is_sparse, weighted, seed):
    X, y, weights = draw(kind, classes, dtype, is_sparse, weighted, seed)
    model = create(name) if name in SOFTMAX else create(name, random_state=seed)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(sparse.csr_array(X) if is_sparse else X, y, weights)
    assert [w.category for w in caught] == ([] if model.converged_ else [ConvergenceWarning])
    with threadpool_limits(1):
        ours, optimum, guessing = objectives(name, model, X, y, weights)
    assert model.objective_ == pytest.approx(ours, rel=1e-4)
    assert ours >= optimum * (1 - 1e-4)  # or the reference is not tight
    if model.converged_:
        assert ours <= optimum * (1 + ALLOWED[name])
    else:
        assert ours <= guessing * (1 + 1e-3)
        assert name not in SOFTMAX
        assert kind in ILL_CONDITIONED


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ALLOWED)
def test_is_within_its_tolerance_or_says_that_it_is_not(name, kind, dtype):
    for seed, (classes, is_sparse, weighted) in enumerate(product([2, 3], *[[False, True]] * 2)):
        check(name, kind, classes, dtype, is_sparse, weighted, seed)


def unscaled_table():
    rng = np.random.default_rng(0)
    y = (rng.random(1000) < 0.28).astype(int)
    return (rng.normal(size=(1000, 4)) + 2 + y[:, None] / 2) * [1, 30, 1e3, 1e5], y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("max_iter", [1, 20, 300])
@pytest.mark.parametrize("name", ["logistic.dcd", "svm.linear"])
def test_a_capped_dual_fit_is_no_worse_than_guessing(name, max_iter):
    X, y = unscaled_table()
    start = None
    for seed in range(4):
        model = create(name, max_iter=max_iter, random_state=seed).fit(X, y, start=start)
        ours, _, guessing = objectives(name, model, X, y, np.ones(len(y)))
        assert not model.converged_
        assert model.objective_ == pytest.approx(ours)
        assert ours <= guessing * (1 + 1e-3)
        assert model.score(X, y) >= np.mean(y == 0) - 0.01
        start = model.warm_state() if seed % 2 else None


def test_large_costs_on_separable_rows_close_the_gap():
    X, y, weights = draw("wide", 2, np.float32, is_sparse=False, weighted=False, seed=0)
    model = create("svm.linear", C=1000, random_state=0).fit(X, y)
    ours, optimum, _ = objectives("svm.linear", model, X, y, weights)
    assert model.converged_
    assert ours <= optimum * (1 + ALLOWED["svm.linear"])
