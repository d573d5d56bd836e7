import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge

from mlbench import create
from mlbench.peers.objectives import squares

SHAPES = {
    "tall": (700, 9, 1),
    "many panels": (300, 46, 1),
    "wide": (60, 700, 1),
    "sparse and tall": (900, 40, 0.1),
    "sparse and large": (400, 1500, 0.02),
}


def problem(shape, seed=0):
    (rows, columns, density), rng = SHAPES[shape], np.random.default_rng(seed)
    X = rng.normal(1, size=(rows, columns)) * (rng.random((rows, columns)) < density)
    y = X[:, :8] @ rng.normal(size=8) + rng.normal(size=rows) + 5
    return X, y, rng.random(rows) * (rng.random(rows) < 0.9)


def plain_ridge(X, y, weights, alpha):
    """Least squares by QR, with the penalty as more rows. Returns its predictions."""
    shares, X = weights / weights.sum(), X - X[0]
    X = X - shares @ X
    stacked = np.vstack([X * np.sqrt(shares)[:, None], np.sqrt(alpha) * np.eye(X.shape[1])])
    sizes = np.linalg.norm(stacked, axis=0) + 1e-300
    targets = np.pad((y - shares @ y) * np.sqrt(shares), (0, X.shape[1]))
    return X @ (np.linalg.lstsq(stacked / sizes, targets, 1e-12)[0] / sizes) + shares @ y


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("alpha", [1e-3, 1])
@pytest.mark.parametrize("shape", SHAPES)
def test_reaches_scikit_learns_objective(shape, alpha, dtype):
    X, y, weights = problem(shape)
    X = X.astype(dtype)
    ours = create("linear.ridge", alpha=alpha).fit(sparse.csr_array(X), y, weights)
    theirs = Ridge(alpha * weights.sum()).fit(X.astype(float), y, weights)
    found, best = (squares(X, y, weights, m.coef_, m.intercept_, 0, alpha) for m in (ours, theirs))
    assert_allclose([ours.objective_, found], best, rtol=1e-6)
    assert_allclose(ours.predict(X), theirs.predict(X.astype(float)), atol=0.02)


def spoil(X, how):
    X = X.copy()
    if how in ("collinear", "collinear and large"):
        X[:, 1], X[:, 2], X[:, 3] = X[:, 0], X[:, 0] - 2 * X[:, 4], 7
    if how in ("badly scaled", "collinear and large"):
        X[:, :3] *= 1e7
        X[:, 5] *= 1e-7
    if how == "nearly collinear":
        X[:, 1] = X[:, 0] + 1e-6 * X[:, 1]
    if how == "far from zero":
        X[:, 0] += 1.7e9
    return X


@pytest.mark.parametrize(
    "how", ["collinear", "nearly collinear", "badly scaled", "collinear and large", "far from zero"]
)
@pytest.mark.parametrize(
    ("shape", "alpha"), [*((shape, 1e-4) for shape in SHAPES), ("tall", 0), ("sparse and tall", 0)]
)
def test_is_right_on_awkward_columns(shape, alpha, how):
    X, y, weights = problem(shape)
    X = spoil(X, how)
    model = create("linear.ridge", alpha=alpha, tol=1e-10).fit(X, y, weights)
    assert model.converged_
    assert_allclose(model.predict(X), plain_ridge(X, y, weights, alpha), atol=1e-3)


@pytest.mark.parametrize("shape", ["wide", "sparse and large"])
def test_with_no_penalty_it_fits_few_rows_exactly(shape):
    X, y, _ = problem(shape)
    assert_allclose(create("linear.ridge", alpha=0).fit(X, y).predict(X), y, atol=1e-3)


@pytest.mark.parametrize("name", ["linear.ridge", "linear.elastic_net"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_constant_target_is_predicted_exactly(name, shape):
    X, y, weights = problem(shape)
    model = create(name).fit(X, np.full(len(y), 0.1), weights)
    assert model.converged_
    assert (model.predict(X) == 0.1).all()
