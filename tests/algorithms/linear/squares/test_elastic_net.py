import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet

from mlbench import create
from mlbench.peers.objectives import squares
from tests.algorithms.linear.squares.test_ridge import SHAPES, plain_ridge, problem, spoil


def objective(model, X, y, weights):
    penalties = model.alpha * model.l1_ratio, model.alpha * (1 - model.l1_ratio)
    return squares(X, y, weights, model.coef_, model.intercept_, *penalties)


@pytest.mark.parametrize("tol", [1e-4, 1e-9])
@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0.02, 1), (0.02, 0.5), (0.3, 0.05), (50, 0.5)])
@pytest.mark.parametrize("shape", SHAPES)
def test_is_within_its_tolerance_of_scikit_learns_optimum(shape, alpha, l1_ratio, tol):
    X, y, weights = problem(shape)
    ours = create("linear.elastic_net", alpha=alpha, l1_ratio=l1_ratio, tol=tol).fit(X, y, weights)
    theirs = ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-11, max_iter=10**5).fit(X, y, weights)
    excess = objective(ours, X, y, weights) - objective(theirs, X, y, weights)
    assert ours.converged_
    assert -1e-9 < excess <= tol * np.cov(y, aweights=weights)
    assert ours.objective_ == pytest.approx(objective(ours, X, y, weights))
    if tol < 1e-8:
        assert_array_equal(np.abs(ours.coef_) > 1e-3, np.abs(theirs.coef_) > 1e-3)


@pytest.mark.parametrize(
    ("shape", "alpha"), [*((shape, 0.1) for shape in SHAPES), ("tall", 0), ("sparse and tall", 0)]
)
def test_without_the_l1_penalty_it_is_ridge(shape, alpha):
    X, y, weights = problem(shape)
    model = create("linear.elastic_net", alpha=alpha, l1_ratio=0, tol=1e-10, max_iter=5000)
    assert_allclose(
        model.fit(X, y, weights).predict(X), plain_ridge(X, y, weights, alpha), atol=1e-3
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_column_far_from_zero_changes_only_the_bias(shape):
    X, y, weights = problem(shape)
    far = spoil(X, "far from zero")
    plain, moved = (
        create("linear.elastic_net", alpha=0.05, tol=1e-7).fit(rows, y, weights)
        for rows in (X, far)
    )
    assert moved.converged_
    assert_allclose(moved.predict(far), plain.predict(X), atol=1e-2)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_warm_path_reaches_the_cold_optima(shape):
    (X, y, _), start = problem(shape), None
    for alpha in (0.3, 0.1, 0.03):
        warm, cold = (
            create("linear.elastic_net", alpha=alpha, tol=1e-8).fit(X, y, start=one)
            for one in (start, None)
        )
        start = warm.warm_state()
        assert warm.objective_ == pytest.approx(cold.objective_, abs=1e-8 * y.var())


@pytest.mark.parametrize("shape", ["many panels", "wide"])
def test_says_when_it_is_stopped_short(shape):
    X, y, _ = problem(shape)
    with pytest.warns(ConvergenceWarning):
        model = create("linear.elastic_net", alpha=1e-3, tol=1e-12, max_iter=1).fit(X, y)
    assert not model.converged_
