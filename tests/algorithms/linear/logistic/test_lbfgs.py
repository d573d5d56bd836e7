import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

from mlbench.algorithms.linear.logistic.lbfgs import LbfgsLogistic
from mlbench.algorithms.linear.logistic.softmax import softmax_loss
from mlbench.algorithms.linear.logistic.stopping import StoppingRule
from mlbench.algorithms.linear.smooth.moments import column_moments
from mlbench.algorithms.linear.smooth.quasi_newton import Iterate
from mlbench.kernels.rows import as_rows, frozen
from tests.algorithms.linear.logistic.problems import KINDS, problem
from tests.algorithms.linear.reference import softmax_optimum


def plain_objective(model, X, y, weights=None):
    """The objective and the largest entry of its gradient."""
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    scores = X @ model.coef_.T + model.intercept_
    losses = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    residuals = shares[:, None] * (softmax(scores, axis=1) - np.eye(scores.shape[1])[y])
    gradient = np.column_stack([residuals.T @ X + model.alpha * model.coef_, residuals.sum(0)])
    return shares @ losses + model.alpha / 2 * np.sum(model.coef_**2), np.abs(gradient).max()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 3, 19])
@pytest.mark.parametrize("kind", KINDS)
def test_stops_where_the_true_gradient_is_small(kind, classes, dtype):
    X, y, weights = problem(kind, classes, dtype)
    model = LbfgsLogistic(alpha=1e-3, tol=1e-5).fit(X, y, weights)
    objective, gradient = plain_objective(model, X, y, weights)
    assert model.converged_
    assert gradient < 1.1e-5
    assert model.objective_ == pytest.approx(objective, rel=1e-5)
    assert model.coef_.shape == (classes, X.shape[1])
    expected = softmax(X @ model.coef_.T + model.intercept_, axis=1)
    assert_allclose(model.predict_proba(X), expected, atol=1e-5)


def test_rows_summed_in_blocks_and_sampled_for_curvature():
    X, y, weights = problem("long", rows=6000)
    model = LbfgsLogistic(tol=1e-8).fit(X, y, weights)
    assert plain_objective(model, X, y, weights)[1] <= 1e-8


@pytest.mark.parametrize("alpha", [0, 1e-4])
def test_badly_scaled_constant_and_repeated_columns_cost_few_iterations(alpha):
    X, y, _ = problem("short")
    X = np.column_stack([X * 10.0 ** np.arange(-2, 5) + 1000, X[:, 0], X[:, 0], 0 * y, 0 * y + 7])
    model = LbfgsLogistic(alpha=alpha).fit(X, y)
    assert model.converged_
    assert model.n_iter_ < 40


def test_says_when_it_did_not_converge():
    X, y, _ = problem("long", dtype=np.float32)
    with pytest.warns(ConvergenceWarning):
        capped = LbfgsLogistic(max_iter=2).fit(X, y)
    with pytest.warns(ConvergenceWarning):
        unreachable = LbfgsLogistic(tol=0).fit(X, y)
    assert (capped.n_iter_, capped.converged_) == (2, False)
    assert not unreachable.converged_
    assert unreachable.n_iter_ < unreachable.max_iter


@pytest.mark.parametrize("seed", range(3))
def test_far_more_columns_than_rows_do_not_strand_the_bias(seed):
    rng, y = np.random.default_rng(seed), np.arange(280) % 2
    X = rng.standard_normal((280, 50_000), np.float32)
    X[:, :200] += y[:, None]
    model = LbfgsLogistic(alpha=1 / 180).fit(X[:180], y[:180])
    assert model.converged_
    assert model.n_iter_ < 30
    assert model.score(X[180:], y[180:]) > 0.95


@pytest.mark.parametrize("classes", [2, 4])
def test_the_gap_bounds_the_excess_wherever_the_bias_is(classes):
    X, y, weights = problem("off_centre", classes)
    best, optimum = (
        LbfgsLogistic(0.1, tol=1e-8).fit(X, y, weights),
        softmax_optimum(X, y, weights, 0.1),
    )
    rows, labels, rng = as_rows(X), frozen(y, np.int32), np.random.default_rng(0)
    loss = softmax_loss(rows, labels, weights, classes, 0.1)
    rule = StoppingRule(loss, column_moments(rows, loss.shares, labels, classes), tol=1e-4)
    for size in np.logspace(-5, 1, 40):
        point = np.column_stack(best._models())
        point[:, -1] += size * rng.normal(size=len(point))
        point += size * rng.choice([0, 0.1]) * rng.normal(size=point.shape)
        here = Iterate(point, *loss(point))
        assert here.value - optimum <= rule.gap(here) + 1e-12


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("largest", "tol"), [(1e6, 1e-4), (100, 1e-8)], ids=["large", "tight"])
def test_float32_converges_where_float64_does(largest, tol, classes):
    X, y, _ = problem("off_centre", classes)
    X = (X * np.geomspace(0.01, largest / 10, 7)).astype(np.float32)
    narrow, wide = (LbfgsLogistic(tol=tol).fit(rows, y) for rows in (X, X.astype(np.float64)))
    assert narrow.converged_
    assert narrow.objective_ == pytest.approx(wide.objective_, rel=1e-6)


@pytest.mark.parametrize("kind", ["short", "sparse"])
@pytest.mark.parametrize("spread", [1, 1e8])
def test_a_far_origin_changes_only_the_bias(spread, kind):
    X, y, _ = problem(kind)
    X[:, 0] *= spread
    far = X + 1.7e9 * (np.arange(X.shape[1]) == 0)
    near, model = LbfgsLogistic(tol=1e-6).fit(X, y), LbfgsLogistic(tol=1e-6).fit(far, y)
    assert model.converged_
    assert_allclose(model.predict_proba(far), near.predict_proba(X), atol=1e-3)
    assert LbfgsLogistic().fit(far, y, start=model.warm_state()).n_iter_ < model.n_iter_ / 2


@pytest.mark.parametrize("weighed", [1, 2])
def test_converges_with_classes_of_no_weight(weighed):
    X, y, _ = problem("short")
    model = LbfgsLogistic().fit(X, y, 1.0 * (y < weighed))
    assert model.converged_
    assert model.predict(X).max() < weighed


def test_very_wide_sparse_rows_are_never_made_dense():
    X = sparse.eye_array(100_000, 200_000, format="csr", dtype=np.float32)
    y = np.arange(100_000) % 2
    assert LbfgsLogistic(tol=1e-7).fit(X, y).score(X, y) == 1


def test_a_warm_fold_saves_passes_and_leaves_the_state_reusable():
    X, y = load_digits(return_X_y=True)
    X, kept = X / 16, np.arange(100, len(y))
    model = LbfgsLogistic(tol=LbfgsLogistic.leak_free_tol)
    state = model.fit(X, y).warm_state(kept)
    cold = model.fit(X[kept], y[kept]).work_["passes"]
    first = model.fit(X[kept], y[kept], start=state).coef_
    assert model.work_["passes"] < cold
    assert_array_equal(model.fit(X[kept], y[kept], start=state).coef_, first)


def test_a_pickled_model_is_small_and_still_gives_a_start():
    X, y, _ = problem("long")
    stored = pickle.dumps(LbfgsLogistic().fit(X, y))
    assert len(stored) < 5000
    assert LbfgsLogistic().fit(X, y, start=pickle.loads(stored).warm_state()).n_iter_ == 0


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_predict_refuses_a_bad_value_in_a_column_of_no_weight(classes, bad, container):
    X, y, _ = problem("short", classes)
    X[:, 2] = 0
    model = LbfgsLogistic().fit(X, y)
    X[5, 2] = bad
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        model.predict(container(X))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scores_are_the_same_bits_in_either_container(classes, dtype):
    X, y, _ = problem("half_empty", classes, dtype)
    model = LbfgsLogistic().fit(X, y)
    assert_array_equal(model.decision_function(X), model.decision_function(sparse.csr_array(X)))
