import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlbench.algorithms.linear.logistic.lbfgs import LbfgsLogistic
from mlbench.algorithms.linear.logistic.sgd import SgdLogistic
from tests.algorithms.linear.logistic.problems import KINDS, problem
from tests.algorithms.linear.logistic.test_lbfgs import plain_objective


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 3, 19])
@pytest.mark.parametrize("kind", KINDS)
def test_comes_close_to_the_optimum(kind, classes, dtype):
    X, y, weights = problem(kind, classes, dtype)
    model = SgdLogistic(alpha=0.01, max_iter=100, random_state=0).fit(X, y, weights)
    assert model.objective_ == pytest.approx(plain_objective(model, X, y, weights)[0], rel=1e-4)
    assert model.objective_ < 1.02 * LbfgsLogistic(alpha=0.01).fit(X, y, weights).objective_
    assert model.work_ == {"epochs": 100, "steps": 100 * len(y)}


@pytest.mark.parametrize("scale", [2.0**-10, 2.0**10])
def test_the_step_follows_the_scale_of_the_rows_and_of_the_weights(scale):
    X, y, weights = problem("short")
    plain = SgdLogistic(alpha=0, random_state=0).fit(X, y, weights)
    scaled = SgdLogistic(alpha=0, random_state=0).fit(scale * X, y, scale * weights)
    assert_allclose(scale * scaled.coef_, plain.coef_)


@pytest.mark.parametrize("kind", ["short", "long"])
def test_a_wild_row_cannot_throw_the_weights_out_of_the_optimums_ball(kind):
    X, y, _ = problem(kind)
    model = SgdLogistic(alpha=10.0, random_state=0).partial_fit(X, y, classes=[0, 1, 2])
    weights = np.full(1, 1e9)
    model.partial_fit(X[:1], y[1:2], sample_weight=weights)
    assert np.sum(model.coef_**2) <= 2 * np.log(3) / 10 * (1 + 1e-9)


@pytest.mark.parametrize("batch", [1, 50])
@pytest.mark.parametrize("classes", [2, 3])
def test_partial_fit_learns_a_stream(batch, classes):
    X, y, _ = problem("long", classes, rows=300)
    names = np.array(["a", "b", "c"])[:classes]
    model = SgdLogistic(random_state=0)
    for at in range(0, 200, batch):
        model.partial_fit(X[at : at + batch], names[y[at : at + batch]], classes=names)
    assert model.score(X[200:], names[y[200:]]) > 0.9
    assert model.work_["steps"] == 200


def test_partial_fit_refuses_unknown_classes_and_loses_nothing():
    X, y, _ = problem("short")
    with pytest.raises(ValueError, match="first call"):
        SgdLogistic().partial_fit(X, y)
    model = SgdLogistic().partial_fit(X, y, classes=[0, 1, 2])
    before = model.coef_
    with pytest.raises(ValueError, match="not among the classes"):
        model.partial_fit(X, y + 1)
    with pytest.raises(ValueError, match="differs"):
        model.partial_fit(X, y, classes=[0, 1, 2, 3])
    assert_array_equal(model.coef_, before)
