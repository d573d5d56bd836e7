import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from mlbench.algorithms.linear.compact import compacted
from mlbench.algorithms.linear.logistic.dcd import DualLogistic
from mlbench.kernels.rows import Csr, as_matrix, as_rows
from tests.algorithms.linear.logistic.problems import KINDS, problem


def plain_objective(model, X, y, weights):
    """The summed primal objectives, and a bound on their excess: ‖gradient‖² / 2."""
    signs = 2 * np.eye(len(model.classes_))[y][:, -len(model.coef_) :] - 1
    X, W = np.column_stack([X, np.ones(len(y))]), np.column_stack([model.coef_, model.intercept_])
    margins, costs = signs * (X @ W.T), model.C * weights[:, None]
    gradient = W - (costs * signs * expit(-margins)).T @ X
    objective = np.sum(W**2) / 2 + np.sum(costs * np.logaddexp(0, -margins))
    return objective, np.sum(gradient**2) / 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_reaches_the_primal_optimum(kind, classes, dtype):
    X, y, weights = problem(kind, classes, dtype)
    tight = DualLogistic(C=0.5, tol=1e-6, random_state=0).fit(X, y, weights)
    objective, excess = plain_objective(tight, X, y, weights)
    assert tight.converged_
    assert excess < 1e-7
    assert tight.objective_ == pytest.approx(objective, rel=1e-6)
    loose = DualLogistic(C=0.5, random_state=0).fit(X, y, weights)
    assert loose.objective_ == pytest.approx(objective, rel=2e-3)


@pytest.mark.parametrize("C", [1e-6, 1e4])
def test_extreme_costs(C):
    X, y, weights = problem("long")
    model = DualLogistic(C=C, tol=1e-6, random_state=0).fit(X, y, weights)
    objective, excess = plain_objective(model, X, y, weights)
    assert excess < 1e-4 * objective


def test_tiny_costs_still_give_weights():
    X, y, _ = problem("short")
    assert DualLogistic(C=1e-8, random_state=0).fit(X, y).score(X, y) > 0.5


def test_max_iter_caps_the_visits():
    X, y, _ = problem("off_centre", classes=2)
    with pytest.warns(ConvergenceWarning):
        model = DualLogistic(C=100, max_iter=7).fit(X, y)
    assert not model.converged_
    assert model.n_iter_ <= 7
    assert model.work_["row_visits"] <= 7 * len(y)


def test_probabilities_are_the_normalised_one_vs_all_ones():
    X, y, _ = problem("short")
    model = DualLogistic().fit(X, y)
    own = expit(X @ model.coef_.T + model.intercept_)
    assert_allclose(model.predict_proba(X), own / own.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_on_a_grid_become_bytes(dtype):
    X = problem("pixels", dtype=dtype)[0]
    codes, unit = compacted(as_rows(X))
    assert codes.dtype == np.uint8
    assert_allclose(codes[:, : X.shape[1]] * unit, X, rtol=3 * np.finfo(dtype).eps)
    assert not codes[:, X.shape[1] :].any()


@pytest.mark.parametrize("stray", [0.5 + 1e-5, -1 / 255, 256 / 255, 1e-20])
def test_one_value_off_the_grid_keeps_the_floats(stray):
    X = problem("pixels", dtype=np.float32)[0]
    X[1, -1] = stray
    rows, unit = compacted(as_rows(X))
    assert unit == 1
    assert np.array_equal(rows, X)


def test_mostly_zero_floats_become_sparse():
    X = problem("half_empty")[0]
    rows, _ = compacted(as_rows(X))
    assert isinstance(rows, Csr)
    assert np.array_equal(as_matrix(rows).toarray(), X)
