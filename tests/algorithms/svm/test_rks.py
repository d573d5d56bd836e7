import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_circles
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics.pairwise import rbf_kernel

from mlbench.algorithms.svm.fourier import FourierMap
from mlbench.algorithms.svm.linear import LinearSvm
from mlbench.algorithms.svm.rks import RandomFeatureSvm
from mlbench.kernels.rows import as_rows
from tests.algorithms.linear.logistic.problems import problem


def features(fourier, X, dense=True):
    codes, unit = fourier(as_rows(X, dense))
    assert not codes[:, fourier.components :].any()
    return codes[:, : fourier.components] * unit


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("dense", [True, False])
def test_features_are_scikit_learns_rounded(dense, dtype):
    X = problem("half_empty", dtype=dtype)[0]
    fourier = FourierMap(X.shape[1], 37, 0.05, dtype, random_state=0)
    exact = RBFSampler(gamma=0.05, n_components=37, random_state=0).fit_transform(X)
    assert_allclose(features(fourier, X, dense), exact, atol=0.501 * fourier.unit)


@pytest.mark.parametrize(("dtype", "far"), [(np.float32, 1.7e9), (np.float64, 1.7e18)])
@pytest.mark.parametrize("dense", [True, False])
def test_a_huge_value_does_not_drown_the_other_columns(dense, dtype, far):
    X = np.random.default_rng(0).normal(size=(30, 4)).astype(dtype)
    X[:, 1] = far * (np.arange(30) % 2)
    Z = features(FourierMap(4, 40_000, 0.1, dtype, random_state=0), X, dense)
    for group in (slice(0, None, 2), slice(1, None, 2)):
        exact = rbf_kernel(X[group, [0, 2, 3]], gamma=0.1)
        assert_allclose(Z[group] @ Z[group].T, exact, atol=0.025)


def test_products_approach_the_kernel_of_this_gamma():
    X = problem("short", rows=30)[0]
    Z = features(FourierMap(X.shape[1], 40_000, 0.1, X.dtype, random_state=0), X)
    assert_allclose(Z @ Z.T, rbf_kernel(X, gamma=0.1), atol=0.025)


def test_is_the_linear_svm_on_its_features():
    X, y, weights = problem("short")
    params = {"tol": 1e-5, "max_iter": 100_000, "random_state": 0}
    model = RandomFeatureSvm(n_components=50, **params).fit(X, y, weights)
    Z = features(model.map_, X)
    plain = LinearSvm(**params).fit(Z, y, weights)
    assert model.objective_ == pytest.approx(plain.objective_, rel=1e-5)
    assert_allclose(model.decision_function(X), plain.decision_function(Z), atol=1e-3)


def test_separates_rings_in_either_precision():
    X, y = make_circles(1000, noise=0.03, factor=0.5, random_state=0)
    model = RandomFeatureSvm(n_components=100, random_state=0).fit(X[:200], y[:200])
    assert_array_equal(model.predict(X), y)
    assert_array_equal(model.predict(X.astype(np.float32)), y)
    assert_array_equal(model.fit(X[:200].astype(np.float32), y[:200]).predict(X), y)
