from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from mlbench import create
from tests.algorithms.linear.test_optimum import KINDS, draw


def value(Z, costs, w):
    return w @ w / 2 + costs @ np.maximum(1 - Z @ w, 0) ** 2


def plain_optimum(Z, costs):
    """Newton's steps as least squares on the rows inside the margin, halved until they descend."""
    w = np.zeros(Z.shape[1])
    for _ in range(200):
        roots = np.sqrt(2 * costs * (Z @ w < 1))
        left, singular, right = np.linalg.svd(roots[:, None] * Z, full_matrices=False)
        step = right.T @ (singular / (singular**2 + 1) * (left.T @ roots)) - w
        length = next(
            (t for t in 0.5 ** np.arange(40) if value(Z, costs, w + t * step) < value(Z, costs, w)),
            0,
        )
        if not length:
            break
        w += length * step
    return value(Z, costs, w)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", KINDS)
def test_is_within_its_tolerance_of_the_optimum(kind, dtype):
    for seed, (classes, is_sparse, weighted) in enumerate(product([2, 3], *[[False, True]] * 2)):
        X, y, weights = draw(kind, classes, dtype, is_sparse, weighted, seed)
        model = create("svm.newton").fit(sparse.csr_array(X) if is_sparse else X, y, weights)
        ours = optimum = 0
        for k, w, b in zip(range(classes == 2, classes), model.coef_, model.intercept_):
            Z = np.where(y == k, 1, -1)[:, None] * np.column_stack([X, np.ones(len(y))])
            ours += value(Z, weights, np.append(w, b))
            optimum += plain_optimum(Z, weights)
        assert model.objective_ == pytest.approx(ours, rel=1e-6)
        assert model.converged_
        assert ours <= optimum * (1 + 2e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_solves_linear_svcs_default_problem(classes):
    X, y, _ = draw("tall", classes, np.float64, False, False, 0)
    ours, theirs = create("svm.newton", tol=1e-12).fit(X, y), LinearSVC(tol=1e-10).fit(X, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)


def test_says_when_it_stops_at_its_cap():
    X, y, _ = draw("separable", 2, np.float64, False, False, 0)
    with pytest.warns(ConvergenceWarning):
        assert not create("svm.newton", max_iter=1).fit(X, y).converged_
