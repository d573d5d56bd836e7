"""The regressors: ε-SVR against LIBSVM's, and ridge on random features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.algorithms.svm.test_smo import SHAPES
from tests.peers.running import run


def problem(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    return X, np.sin(X[:, 0]) + X[:, 1] / 2 + 0.3 * rng.normal(size=rows) + 100


def assert_same_as_scikit_learn(name, params, X, y, weights, rtol, atol):
    (ours, our), (theirs, their) = (
        run(library, name, params, X, y, weights, task="regress")
        for library in ("mlbench", "sklearn")
    )
    assert our.converged is not False
    assert_allclose(our.objective, their.objective, rtol=rtol, atol=1e-9)
    assert_allclose(ours.predict(X[::2] + 0.1), theirs.predict(X[::2] + 0.1), atol=atol)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("epsilon", [0, 0.2, 50])
@pytest.mark.parametrize("rows", [200, 600], ids=["one working set", "several"])
def test_reaches_libsvms_optimum(shape, epsilon, rows):
    (X, y), weights = problem(rows), np.arange(rows) % 4 / 2
    params = {"C": 3, "gamma": 0.3, "epsilon": epsilon, "tol": 1e-6}
    assert_same_as_scikit_learn("svm.smo", params, SHAPES[shape](X), y, weights, 1e-5, 1e-3)


def test_many_rows_reach_libsvms_objective_at_the_default_tolerance():
    X, y = problem(5000)
    assert_same_as_scikit_learn("svm.smo", {}, X[:, :2], y, None, 1e-5, 1e-2)


@pytest.mark.parametrize("rows", [150, 900], ids=["dual", "primal"])
@pytest.mark.parametrize("C", [1, 1e5])
def test_random_features_give_scikit_learns_ridge_but_for_their_rounding(rows, C):
    (X, y), weights = problem(rows), np.arange(rows) % 4 / 2
    params = {"C": C, "gamma": 1, "n_components": 210, "random_state": 0}
    assert_same_as_scikit_learn("svm.rks", params, X, y, weights, 0.05, 0.02 if C == 1 else 0.5)
