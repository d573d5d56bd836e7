import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mlbench import create

SHAPES = {
    "real": lambda X: X,
    "on a grid": lambda X: np.rint(20 * X) / 20,
    "far from the origin": lambda X: X + 1000,
    "wide spread": lambda X: X + 100 * np.sign(X[:, :1]),
    "duplicates": lambda X: np.sign(X[:, :3]),
    "sparse": lambda X: np.pad(X, [(0, 0), (0, 100)]),
}


def problem(rows=400, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, 5)) + rng.normal(size=(classes, 5))[y], y


def binary_dual(model, X, gamma):
    beta = sparse.csr_array(model.dual_coef_).toarray()[0]
    kernel = rbf_kernel(X[model.support_].astype(float), gamma=gamma)
    return beta @ kernel @ beta / 2 - np.abs(beta).sum()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [300, 600], ids=["one working set", "several"])
def test_reaches_libsvms_optimum(shape, dtype, rows):
    X, y = problem(rows + 100, classes=2)
    X, weights = SHAPES[shape](X).astype(dtype), np.arange(rows) % 3 + 0.5
    settings = {"C": 3, "gamma": 0.3, "tol": 1e-6}
    ours, theirs = (
        model.fit(X[:rows], y[:rows], weights)
        for model in (create("svm.smo", **settings), SVC(**settings))
    )
    assert_allclose(ours.objective_, binary_dual(theirs, X, 0.3), rtol=1e-5)
    assert_allclose(ours.objective_, binary_dual(ours, X, 0.3), rtol=1e-5)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_attributes_are_laid_out_as_scikit_learns(classes):
    X, y = problem(classes=classes)
    ours, theirs = create("svm.smo", tol=1e-7).fit(X, y), SVC(tol=1e-7).fit(X, y)
    for name in ("support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3, err_msg=name)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_model_from_a_grid_scores_rows_that_are_off_it():
    X, y = problem()
    ours, theirs = (model.fit(np.rint(X), y) for model in (create("svm.smo"), SVC()))
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-2)


@pytest.mark.parametrize("copies", [1, 14], ids=["short rows", "long rows"])
@pytest.mark.parametrize("outlier", [0, 20])
def test_the_cache_changes_only_the_work(copies, outlier):
    X, y = problem(rows=5000, classes=2)
    X[0, 0] += outlier
    X = np.tile(X, copies) / np.sqrt(copies)
    full, small, none = (
        create("svm.smo", gamma=3, cache=cache, cache_size=10).fit(X, y)
        for cache in ("full", "rows", "none")
    )
    assert_array_equal(small.dual_coef_, full.dual_coef_)
    assert_array_equal(none.dual_coef_, full.dual_coef_)
    least, some, most = (model.work_["kernel_values"] for model in (full, small, none))
    assert least < some <= most
    assert (some == most) == (copies == 1)
    assert full.converged_


def test_many_noisy_rows_reach_libsvms_optimum():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6500, 2))
    y = X[:, 0] + rng.normal(size=len(X)) > 0
    ours, theirs = (model.fit(X, y) for model in (create("svm.smo", gamma=1), SVC(gamma=1)))
    assert_allclose(ours.objective_, binary_dual(theirs, X, 1), rtol=1e-5)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-2)


def test_a_full_cache_that_cannot_fit_is_refused():
    X = np.linspace(0, 1, 2_000_000)[:, None]
    with pytest.raises(MemoryError, match="Use cache 'rows'"):
        create("svm.smo", cache="full").fit(X, X[:, 0] > 0.5)


@pytest.mark.parametrize("C", [0.1, 1, 10])
@pytest.mark.parametrize("rows", [400, 1200])
def test_a_warm_start_reaches_the_cold_optimum_when_a_class_is_gone(C, rows):
    X, y = problem(rows, classes=4)
    fold = np.flatnonzero((np.arange(len(y)) % 10 > 0) & (y != 1))
    start = create("svm.smo", gamma=0.2).fit(X, y).warm_state(fold)
    cold, warm = (
        create("svm.smo", C=C, gamma=0.2, tol=1e-6).fit(X[fold], y[fold], start=start)
        for start in (None, start)
    )
    assert_allclose(warm.objective_, cold.objective_, rtol=1e-7)
    assert_allclose(warm.decision_function(X), cold.decision_function(X), atol=1e-4)
