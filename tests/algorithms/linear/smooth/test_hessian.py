"""The formed Hessian and its products, against differences of the gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlbench.algorithms.linear.logistic.softmax import softmax_loss
from mlbench.algorithms.linear.smooth.hessian import Hessian
from mlbench.algorithms.linear.smooth.margins import SquaredHingeLoss
from mlbench.algorithms.linear.smooth.moments import column_moments
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate
from mlbench.algorithms.linear.smooth.table import column_scales
from mlbench.kernels.rows import as_rows, frozen


@pytest.mark.parametrize("is_dense", [True, False])
@pytest.mark.parametrize("size", [0, 0.2])
@pytest.mark.parametrize("classes", ["hinge", 2, 5, 19])
def test_a_step_times_the_hessian_undoes_the_gradient(classes, size, is_dense):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 18)) * (rng.random((400, 18)) < 0.5)
    X[:, 0] = rng.normal(3, size=400)
    rows, weights = as_rows(X, is_dense), frozen(rng.random(400))
    labels = frozen(np.arange(400) % (2 if classes == "hinge" else classes), np.int32)
    if classes == "hinge":
        loss = SquaredHingeLoss(rows, labels, weights, 1e-6)
    else:
        loss = softmax_loss(rows, labels, weights, classes, 1e-6)
    point = size * rng.normal(size=(loss.vectors, 19))
    point -= point.mean(axis=0) * (loss.vectors > 1)
    here = Iterate(point, *loss(point))
    step = Hessian(column_scales(rows, column_moments(rows, weights)), loss).solve(here)
    assert_allclose(
        loss.hessian_times(step), -here.gradient, atol=2e-3 * np.abs(here.gradient).max()
    )
    product = loss.hessian_times(step)
    assert_allclose((loss(point + 1e-8 * step)[1] - here.gradient) / 1e-8, product, atol=1e-5)
