"""The linear solvers with one optimum, the SVM among them, reach it from any start."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlbench import create
from tests.algorithms.linear.logistic.problems import problem

pytestmark = pytest.mark.parametrize("name", ["logistic.lbfgs", "logistic.dcd", "svm.linear"])


def build(name, **params):
    model = create(name, max_iter=10_000)
    seed = {"random_state": 0} if "random_state" in model.get_params() else {}
    return model.set_params(**{"tol": model.leak_free_tol, **seed, **params})


def held_out_predictions(name, X, y, warm, **params):
    whole, predicted = build(name, **params).fit(X, y), np.empty_like(y)
    for fold in range(5):
        held = np.arange(len(y)) % 5 == fold
        kept = np.flatnonzero(~held)
        start = whole.warm_state(kept) if warm else None
        model = build(name, **params).fit(X[kept], y[kept], start=start)
        assert model.converged_
        predicted[held] = model.predict(X[held])
    return predicted


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [0.05, 1, 100])
@pytest.mark.parametrize("classes", [2, 3])
def test_random_labels_do_not_leak(name, classes, scale, dtype):
    rng = np.random.default_rng(0)
    X, y = scale * rng.normal(size=(100, 300)).astype(dtype), rng.integers(classes, size=100)
    cold = held_out_predictions(name, X, y, warm=False)
    assert_array_equal(held_out_predictions(name, X, y, warm=True), cold)


@pytest.mark.parametrize("lacking", [None, 0, 1])
@pytest.mark.parametrize("classes", [3, 4])
def test_a_start_survives_another_penalty_and_a_lost_class(name, classes, lacking):
    X, y, weights = problem("short", classes)
    kept = np.flatnonzero(y != lacking)[20:]
    state = build(name).fit(X, y).warm_state(kept)
    penalty = {"alpha": 0.01} if name == "logistic.lbfgs" else {"C": 0.2}
    warm = build(name, **penalty).fit(X[kept], y[kept], weights[kept], start=state)
    cold = build(name, **penalty).fit(X[kept], y[kept], weights[kept])
    assert_allclose(warm.coef_, cold.coef_, atol=2e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_starting_at_the_optimum_leaves_little_to_do(name, classes):
    X, y, _ = problem("long", classes)
    cold = build(name).fit(X, y)
    assert build(name).fit(X, y, start=cold.warm_state()).n_iter_ <= cold.n_iter_ / 3


def test_a_start_of_the_wrong_shape_is_refused(name):
    X, y, _ = problem("short")
    with pytest.raises(ValueError, match="start"):
        build(name).fit(X[1:, 1:], y[1:], start=build(name).fit(X, y).warm_state())
