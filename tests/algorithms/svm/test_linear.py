from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from mlbench.algorithms.svm.linear import LinearSvm
from tests.algorithms.linear.logistic.problems import KINDS, problem


def primal_and_dual(model, X, y, weights):
    """The summed objectives, and the dual's lower bound on them, from the stored α."""
    X, costs = np.column_stack([X, np.ones(len(y))]), model.C * weights
    W = np.column_stack([model.coef_, model.intercept_])
    pairs = [(1, 0)] if len(W) == 1 else combinations(range(len(model.classes_)), 2)
    shares, primal, dual = model.warm_state().shares, 0, 0
    assert 0 <= shares.min() <= shares.max() <= 1
    for w, (first, second) in zip(W, pairs):
        signs = 1.0 * (y == first) - (y == second)
        alphas = abs(signs) * costs * np.where(y == first, shares[:, second], shares[:, first])
        primal += w @ w / 2 + (abs(signs) * costs) @ np.maximum(0, 1 - signs * (X @ w))
        dual += alphas.sum() - np.sum(((signs * alphas) @ X) ** 2) / 2
    return primal, dual


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_closes_the_duality_gap(kind, classes, dtype):
    X, y, weights = problem(kind, classes, dtype)
    tight = LinearSvm(C=0.05, tol=1e-6, max_iter=100_000, random_state=0).fit(X, y, weights)
    primal, dual = primal_and_dual(tight, X, y, weights)
    assert tight.converged_
    assert primal == pytest.approx(dual, rel=1e-5)
    assert tight.objective_ == pytest.approx(primal, rel=1e-6)
    loose = LinearSvm(C=0.05, random_state=0).fit(X, y, weights)
    assert loose.objective_ == pytest.approx(primal, rel=0.05)


@pytest.mark.parametrize("kind", ["off_centre", "pixels"])
def test_tol_bounds_the_projected_gradients_of_rows_that_were_set_aside(kind):
    X, y, _ = problem(kind, classes=2, rows=2000)
    model = LinearSvm(C=0.1, tol=0.01, max_iter=100_000, random_state=0).fit(X, y)
    shares = model.warm_state().shares[np.arange(len(y)), 1 - y]
    gradients = (2 * y - 1) * model.decision_function(X) - 1
    assert gradients[shares > 0].max() < 0.02
    assert gradients[shares < 1].min() > -0.02
    assert model.n_iter_ < 100


def test_a_capped_fit_says_so_and_reports_the_objective_of_its_weights():
    X, y, weights = problem("off_centre")
    with pytest.warns(ConvergenceWarning):
        model = LinearSvm(max_iter=3, random_state=0).fit(X, y, weights)
    assert (model.n_iter_, model.converged_) == (3, False)
    assert model.objective_ == pytest.approx(primal_and_dual(model, X, y, weights)[0])


def test_two_classes_follow_scikit_learns_sign():
    X, y, _ = problem("short", classes=2)
    model = LinearSvm().fit(X, y)
    assert_allclose(model.decision_function(X), X @ model.coef_[0] + model.intercept_)


def test_classes_with_no_weight_are_never_predicted():
    X, y, _ = problem("short", classes=4)
    model = LinearSvm(random_state=0).fit(X, y, 1.0 * (y >= 2))
    assert_array_equal(np.unique(model.predict(X)), [2, 3])
