"""`svm.smo` is within its tolerance of the true optimum, or says that it is not."""

import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from mlbench import create
from mlbench.algorithms.svm.solver import binary_smo
from tests.algorithms.svm.exact_dual import dual_objective, exact_kernel, optimum

SHAPES = ["tall", "wide", "unscaled", "far apart", "nearly separable", "repeated"]


def drawn_problem(shape, dtype, seed):
    """Rows, signs, gamma and C."""
    rng = np.random.default_rng([seed, SHAPES.index(shape)])
    rows, columns = {"tall": (420, 2), "repeated": (300, 2), "wide": (40, 300)}.get(shape, (120, 5))
    signs = rng.permutation(np.where(np.arange(rows) < rows * rng.uniform(0.2, 0.5), 1.0, -1.0))
    X = rng.normal(size=(rows, columns)) + signs[:, None] / columns**0.5
    gamma, C = 10 ** rng.uniform(-4, 0.5) / columns, 10 ** rng.uniform(-2, 6)
    if shape == "unscaled":
        X = (X + 10 * rng.random(columns)) * 10 ** rng.uniform(-3, 6, columns)
        gamma /= X.var(axis=0).mean()
    elif shape == "far apart":
        X[:, 0] += 10 ** rng.uniform(2, 10) * rng.integers(2, size=rows)
    elif shape == "nearly separable":
        X[:, 0] = signs * (np.abs(X[:, 0]) + 0.01)
        X[:2, 0] *= -0.1
        C = 10 ** rng.uniform(3, 7)
    elif shape == "repeated":
        X = np.sign(X) * rng.uniform(0.5, 2, columns)
    return X.astype(dtype), signs, gamma, C


def converges_truly(X, signs, gamma, C, tol=1e-3):
    """Whether the fit says that it converged. If it does, that must be so."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model = create("svm.smo", C=C, gamma=gamma, tol=tol).fit(X, signs)
    assert [one.category for one in caught] == [ConvergenceWarning] * (not model.converged_)
    if not model.converged_:
        return False
    K, beta = exact_kernel(X, X, gamma), np.zeros(len(X))
    beta[model.support_] = model.dual_coef_[0]
    alpha, gradient, best = signs * beta, K @ beta - signs, optimum(K, signs, C)
    assert 0 <= alpha.min() <= alpha.max() <= C
    assert abs(beta.sum()) <= 1e-9 * alpha.sum()
    assert dual_objective(K, signs, beta) == pytest.approx(best, rel=2 * tol, abs=0)
    assert model.objective_ == pytest.approx(best, rel=2 * tol, abs=0)
    can_fall, can_rise = beta > np.minimum(signs * C, 0), beta < np.maximum(signs * C, 0)
    assert gradient[can_fall].max() - gradient[can_rise].min() <= 2 * tol
    assert np.abs(model.decision_function(X) - K @ beta - model.intercept_).max() <= tol
    return True


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_is_within_its_tolerance_or_says_so(shape, dtype):
    converged = [converges_truly(*drawn_problem(shape, dtype, seed)) for seed in range(4)]
    assert sum(converged) >= 3


@pytest.mark.parametrize("rows", [100, 420], ids=["one working set", "several"])
def test_a_large_c_does_not_magnify_the_kernels_rounding(rows):
    rng = np.random.default_rng(0)
    signs = np.resize([1.0, -1.0], rows)
    assert converges_truly(rng.normal(size=(rows, 3)) + signs[:, None] / 2, signs, 1e-7, 1e7)


@pytest.mark.parametrize("rows", [100, 420], ids=["one working set", "several"])
def test_a_fit_that_hits_its_cap_warns(rows, monkeypatch):
    monkeypatch.setattr(binary_smo, "_MOST_STEPS", 10)
    X, y = np.random.default_rng(0).normal(size=(rows, 2)), np.arange(rows) % 2
    with pytest.warns(ConvergenceWarning, match="SmoSvm stopped"):
        model = create("svm.smo", C=1e6).fit(X, y)
    assert not model.converged_


def test_a_c_too_large_for_float64_is_not_called_converged():
    X, signs = np.array([[0.0], [1e-8], [1], [2]]), np.array([1.0, -1, 1, -1])
    assert not converges_truly(X, signs, 1.0, 1e15)
