"""The loss on a float32 table, against the true one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlbench import create
from mlbench.algorithms.linear.logistic.softmax import softmax_loss
from mlbench.algorithms.linear.smooth import table as tables
from mlbench.algorithms.linear.smooth.hessian import Hessian
from mlbench.algorithms.linear.smooth.margins import SquaredHingeLoss
from mlbench.algorithms.linear.smooth.moments import column_moments
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate
from mlbench.algorithms.linear.smooth.rough import RoughLoss
from mlbench.kernels.rows import frozen


def problem(classes, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1237, width))
    y = (X @ rng.normal(size=(width, classes)) + rng.gumbel(size=(len(X), classes))).argmax(axis=1)
    return X + 3, y, rng.random(len(X)) * (rng.random(len(X)) < 0.9)


@pytest.mark.parametrize("width", [3, 16, 21])
@pytest.mark.parametrize("classes", ["hinge", 2, 5])
def test_it_has_the_true_value_gradient_curvature_and_step(classes, width):
    X, y, weights = problem(2 if classes == "hinge" else classes, width)
    labelled = frozen(X), frozen(y, np.int32), frozen(weights)
    if classes == "hinge":
        loss = SquaredHingeLoss(*labelled, 1e-6)
    else:
        loss = softmax_loss(*labelled, classes, 1e-6)
    table = tables.as_table(loss.rows, loss.shares, column_moments(loss.rows, loss.shares), 1)
    rough = RoughLoss(loss, table)
    point = 0.05 * np.random.default_rng(1).normal(size=(loss.vectors, width + 1))
    point -= point.mean(axis=0) * (loss.vectors > 1)
    here, nearly = Iterate(point, *loss(point)), Iterate(point, *rough(point))
    assert_allclose(nearly.value, here.value, rtol=1e-6)
    assert_allclose(nearly.gradient, here.gradient, atol=1e-5)
    assert_allclose(rough.curvatures(), loss.curvatures(), atol=1e-8)
    step = Hessian(table.scales, rough).solve(here)
    assert_allclose(loss.hessian_times(step), -here.gradient, atol=2e-3 * abs(here.gradient).max())


@pytest.mark.parametrize("name", ["logistic.lbfgs", "logistic.newton", "svm.newton"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("unit", [1e-20, 1, 1e6])
def test_a_tolerance_beyond_float32_is_still_reached(name, classes, unit, monkeypatch):
    X, y, weights = problem(classes, 6)
    X[:, 0] *= unit
    X[weights == 0, 1] = 1e60
    quick = create(name, tol=1e-8).fit(X, y, weights)
    monkeypatch.setattr(tables, "_FEWEST_ROWS", np.inf)
    assert quick.converged_
    assert_allclose(quick.objective_, create(name, tol=1e-8).fit(X, y, weights).objective_, 1e-6)
