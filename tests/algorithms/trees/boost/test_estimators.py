import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mlbench.algorithms.trees.boost.stopping import Folds
from tests.algorithms.trees.boost.problems import NOMINAL, booster, plain, scores, table


def test_it_stops_soon_on_noise_and_late_on_a_signal():
    X, y = table(4000)
    assert booster().fit(X, np.random.default_rng(0).permutation(y)).n_iter_ < 15
    assert 50 < booster().fit(X, y).n_iter_ < 400


def test_the_model_learns_from_the_held_back_rows_too():
    X, y = table(3000)
    stopped = booster(learning_rate=0.2).fit(X, y)
    same = plain(**stopped.params_ | {"max_iter": stopped.n_iter_}).fit(X, y)
    assert_array_equal(stopped.predict(X), same.predict(X))
    assert stopped.work_["grown_trees"] > 1.5 * same.work_["grown_trees"]


@pytest.mark.parametrize("link", ["copies", "groups"])
def test_related_rows_do_not_teach_it_to_memorise(link):
    rng = np.random.default_rng(0)
    X, y, owners = rng.normal(size=(500, 8)), rng.normal(size=500), np.tile(np.arange(500), 5)
    near = X[owners] + rng.normal(scale=1e-4, size=(2500, 8))
    assert booster().fit(near, y[owners]).n_iter_ > 200
    if link == "copies":
        assert booster().fit(X[owners], y[owners]).n_iter_ < 15
    else:
        assert booster().fit(near, y[owners], groups=owners.astype(str)).n_iter_ < 15


def test_a_group_has_one_fold_and_one_time_and_the_held_back_fold_is_last():
    (X, y), groups = table(3000), np.arange(3000) // 3
    folds = Folds(X, y, groups, 0)
    times, (held,) = folds.times(), folds.held_back()
    assert np.ptp(times.reshape(-1, 3), axis=1).max() == 0
    assert len(set(times)) == 1000
    assert held.sum() == 600
    assert times[held].min() > times[~held].max()


def test_too_few_groups_to_hold_any_back_get_a_fixed_number_of_rounds():
    X, y = table(300)
    assert booster().fit(X, y, groups=np.arange(300) % 2).n_iter_ == 100


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_row_scores_the_same_alone_and_in_any_block(classes, layout):
    X, y = table(2500, classes)
    X = np.column_stack([X, np.arange(2500) % 60])
    model = booster(classes, max_iter=30, categorical_features=NOMINAL | {5: 60}).fit(X, y)
    together = scores(model, X)
    for size in 1, 4, 5, 65, 2500:
        for top in range(0, min(40 * size, 2500), size):
            part = slice(top, top + size)
            assert_array_equal(scores(model, layout(X[part])), together[part])


def test_the_units_of_targets_weights_and_columns_change_nothing():
    X, y = table(600)
    weights = np.arange(600) % 3
    expected = booster(max_iter=30).fit(X, y, weights).predict(X)
    moved = booster(max_iter=30).fit(X * 2.0**40, y * 2.0**-30 + 2.0**-10, weights * 2.0**1022)
    assert_allclose((moved.predict(X * 2.0**40) - 2.0**-10) * 2.0**30, expected, atol=1e-4)


def test_rows_without_weight_are_as_good_as_absent():
    X, y = table(600, 3)
    kept = np.arange(600) % 3 > 0
    weighted, without = booster(3).fit(X, y, kept * 1.0), booster(3).fit(X[kept], y[kept])
    assert_array_equal(weighted.predict_proba(X), without.predict_proba(X))


@pytest.mark.parametrize("fill", [0, 3, np.nan])
def test_columns_that_say_nothing_give_the_mean_or_the_shares(fill):
    X, y = np.full((40, 2), fill, float), (np.arange(40) < 10) * 1
    assert_allclose(plain().fit(X, y).predict(X), 0.25, atol=1e-6)
    assert_allclose(plain(2).fit(X, y).predict_proba(X[:1]), [[0.75, 0.25]], atol=1e-6)


def test_one_class_or_one_quantity_is_predicted():
    X = table(50)[0]
    assert_array_equal(booster().fit(X, np.full(50, 4.5)).predict(X), 4.5)
    model = booster(2).fit(X, ["only"] * 50)
    assert set(model.predict(X)) == {"only"}
    assert_allclose(model.predict_proba(X), np.ones((50, 1)))


@pytest.mark.parametrize("classes", [2, 3])
def test_separable_classes_stay_finite_however_long_it_runs(classes):
    X = np.arange(300.0)[:, None]
    y = np.arange(300) * classes // 300
    model = plain(classes, max_iter=1000, learning_rate=1).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert_array_equal(model.predict(X), y)


def test_memory_grows_no_faster_than_the_rows():
    def peak(rows):
        X, y = table(rows, 2)
        X = np.column_stack([X, np.arange(rows) % 100])
        model = booster(2, max_iter=10, categorical_features=[4, 5]).fit(X[:3000], y[:3000])
        tracemalloc.start()
        model.fit(X, y)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200_000) <= 11 * peak(20_000)
