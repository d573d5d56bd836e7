"""Fits that share their work give what they give apart, and do that work once."""

import pickle
from importlib import import_module
from unittest import mock

import numpy as np
import pytest

from mlbench import create
from mlbench.algorithms.sharing import sharing

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(900, 6)).round(1), RNG.normal(size=(200, 6)).round(1)
Y = X[:, 0] * X[:, 1] + RNG.normal(size=len(X)) / 4
NEIGHBOURS = [{"n_neighbors": k} for k in (9, 5, 1)]
BOOSTERS = [{"max_leaf_nodes": n, "min_samples_leaf": n, "random_state": 0} for n in (4, 9)]
PENALTIES = [{"alpha": alpha} for alpha in (1, 0.1, 0.01)]


@pytest.mark.parametrize(
    ("name", "settings", "rows", "work"),
    [
        ("knn.brute", NEIGHBOURS, 900, "knn.neighbors:nothing_found"),
        ("knn.kd_tree", NEIGHBOURS, 900, "knn.neighbors:find_duplicates"),
        ("boost.histogram", BOOSTERS, 900, "trees.boost.estimators:choose_features"),
        ("linear.ridge", PENALTIES, 900, "linear.squares.direct:normal_equations"),
        ("linear.ridge", PENALTIES, 5, "linear.squares.dual:_gram_of_rows"),
    ],
)
def test_shared_work_changes_no_prediction(name, settings, rows, work):
    def predictions():
        models = (create(name, "regress", **setting) for setting in settings)
        return [model.fit(X[:rows], Y[:rows]).predict(NEW) for model in models]

    apart, (module, function) = predictions(), work.split(":")
    module = import_module(f"mlbench.algorithms.{module}")
    with sharing({}), mock.patch.object(module, function, wraps=getattr(module, function)) as spy:
        np.testing.assert_array_equal(predictions(), apart)
    assert spy.call_count == 1


@pytest.mark.parametrize(("task", "y"), [("classify", np.digitize(Y, [-0.3, 0.3])), ("regress", Y)])
def test_svms_share_a_kernel_matrix_for_as_long_as_gamma_stays(task, y):
    def fits():
        settings = [{"gamma": gamma, "C": C, "tol": 1e-4} for gamma in (0.1, 0.5) for C in (1, 8)]
        return [create("svm.smo", task, **setting).fit(X, y) for setting in settings]

    apart = fits()
    with sharing({}):
        together = fits()
    assert [one.work_["kernel_values"] > 0 for one in together] == [True, False, True, False]
    for one, other in zip(together, apart):
        assert one.objective_ == pytest.approx(other.objective_, rel=1e-5)
        np.testing.assert_allclose(one.predict(NEW), other.predict(NEW), atol=2e-3)


@pytest.mark.parametrize("changed", [0, 30, 1500])
def test_a_warm_fold_carries_the_kernel_values_of_unchanged_rows_alone(changed):
    rng = np.random.default_rng(1)
    y = rng.integers(0, 3, 1800)
    wide = rng.normal(size=(len(y), 70)) + np.eye(70)[y] * 3
    kept = np.flatnonzero(np.arange(len(y)) % 6)
    fold = wide[kept]
    fold[:changed, 0] *= 3

    def fitted(*data, **options):
        return create("svm.smo", C=2, gamma=0.01, tol=1e-4).fit(*data, **options)

    start = (whole := fitted(wide, y)).warm_state(kept)
    wide[:] = 0  # the state must not depend on the caller's array
    carried, plain = (
        fitted(fold, y[kept], start=one) for one in (start, pickle.loads(pickle.dumps(start)))
    )
    assert carried.objective_ == pytest.approx(plain.objective_, rel=1e-6)
    np.testing.assert_allclose(
        carried.decision_function(fold), plain.decision_function(fold), atol=1e-3
    )
    share = carried.work_["kernel_values"] / plain.work_["kernel_values"]
    assert share == 1 if changed == len(kept) else share < 0.6
    assert len(pickle.dumps(whole)) < wide.nbytes
