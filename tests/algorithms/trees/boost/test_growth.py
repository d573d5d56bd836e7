import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss

from mlbench.algorithms.trees.boost import stopping
from mlbench.algorithms.trees.boost.growth import driver, lockstep
from mlbench.kernels.parallel import using_threads
from tests.algorithms.trees.boost import plain_boosting
from tests.algorithms.trees.boost.problems import NOMINAL, booster, plain, scores, table


def split_columns(model):
    trees, columns = model._model.trees, model._model.coding.features["column"]
    return [
        columns[nodes["feature"][:size]].tolist() for nodes, size in zip(trees.nodes, trees.sizes)
    ]


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("l2", "fewest"), [(0.0, 15), (2.0, 8)])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_it_grows_the_trees_of_a_plain_booster(classes, l2, fewest, layout):
    X, y = table(400, classes)
    weights = np.random.default_rng(1).uniform(5, 15, len(y))  # they also break ties
    tree = {"most_leaves": 7, "fewest": fewest, "l2": l2}
    trees, expected = plain_boosting.boost(X, y, weights, classes, NOMINAL, 4, 0.3, **tree)
    params = {"max_leaf_nodes": 7, "min_samples_leaf": fewest, "l2_regularization": l2}
    model = plain(classes, max_iter=4, learning_rate=0.3, categorical_features=NOMINAL, **params)
    model.fit(layout(X), y, weights)
    assert split_columns(model) == trees
    assert_allclose(scores(model, layout(X)), expected.squeeze(), atol=1e-4)


@pytest.mark.parametrize("kind", ["bundled", "sparse", "many leaves"])
def test_other_layouts_grow_the_plain_boosters_trees_too(kind):
    rng = np.random.default_rng(0)
    rows, columns, density, most, leaves = {
        "bundled": (20_000, 12, 0.5, 3, 12),
        "sparse": (600, 150, 0.03, 3, 12),
        "many leaves": (1200, 2, 1, 30, 300),
    }[kind]
    X = rng.integers(1, most + 1, (rows, columns)) * (rng.random((rows, columns)) < density) * 1.0
    X[:, ::3] *= -1
    X[:, :20:4][rng.random(X[:, :20:4].shape) < 0.01] = np.nan
    y, weights = np.nansum(X[:, :9], axis=1) + rng.normal(size=rows), rng.uniform(1, 2, rows)
    tree = {"most_leaves": leaves, "fewest": 1, "l2": 0}
    expected = plain_boosting.boost(X, y, weights, 0, {}, 2, 0.5, **tree)[1]
    model = plain(max_iter=2, learning_rate=0.5, max_leaf_nodes=leaves, min_samples_leaf=1)
    for layout in np.asarray, sparse.csr_array:
        assert_allclose(model.fit(layout(X), y, weights).predict(X), expected[:, 0], atol=1e-3)
    assert model.work_["leaves"] == 2 * leaves


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_objective_is_the_mean_training_loss(classes):
    X, y = table(500, classes)
    weights = np.arange(500) % 4
    model = booster(classes, categorical_features=NOMINAL).fit(X, y, weights)
    if classes:
        expected = log_loss(y, model.predict_proba(X), sample_weight=weights)
    else:
        expected = np.average((model.predict(X) - y) ** 2, weights=weights) / 2
    assert model.objective_ == pytest.approx(expected, rel=1e-4)


@pytest.fixture
def wide(monkeypatch):
    """Enough columns for several threads to share, however few the rows are."""
    monkeypatch.setattr(driver, "_COST_A_THREAD", 1)
    X, y = table(1500, 3)
    return np.column_stack([X, X[:, :4], table(1500, seed=1)[0], np.arange(1500) % 50]), y


@pytest.mark.parametrize("early_stopping", [False, True])
def test_threads_that_share_a_tree_change_nothing(wide, early_stopping):
    params = {"subsample": 0.7, "max_features": 0.5, "random_thresholds": 5, "max_iter": 8}
    model = booster(3, early_stopping=early_stopping, categorical_features=[4, 14], **params)
    found = []
    for threads in 1, 2, 4:
        with using_threads(threads):
            found.append((scores(model.fit(*wide), wide[0]).tolist(), model.work_))
    assert found[0] == found[1] == found[2]


def test_a_thread_that_is_late_for_a_stretchs_last_step_still_takes_it(wide, monkeypatch):
    model, take_steps = booster(max_iter=40, max_leaf_nodes=2), driver.take_steps
    monkeypatch.setattr(stopping, "_ENOUGH_HELD_BACK_ROWS", 1)
    monkeypatch.setattr(stopping, "_MOST_ROUNDS_A_STRETCH", 4)
    with using_threads(1):
        expected = model.fit(*wide).predict(wide[0])

    def late(board, thread, steps, *others):
        state = take_steps(board, thread, 1, *others)
        time.sleep(0.0005 * thread)
        return state

    monkeypatch.setattr(driver, "take_steps", late)
    with using_threads(3):
        assert_array_equal(model.fit(*wide).predict(wide[0]), expected)


def test_a_thread_that_loses_its_core_is_left_behind(wide, monkeypatch):
    model, take_steps, calls = plain(3, max_iter=5), driver.take_steps, []
    with using_threads(1):
        expected = scores(model.fit(*wide), wide[0])

    def stalling(board, thread, steps, *others):
        calls.append((len(board), thread))
        if thread and board.max() > 40:
            time.sleep(0.01)
            return lockstep.PAUSED
        return take_steps(board, thread, 7, *others)

    monkeypatch.setattr(driver, "take_steps", stalling)
    with using_threads(2):
        assert_array_equal(scores(model.fit(*wide), wide[0]), expected)
    assert calls[-1][0] < calls[0][0]


@pytest.mark.parametrize(
    "params", [{"subsample": 0.5}, {"max_features": 0.5}, {"random_thresholds": 3}, {}]
)
def test_the_seed_matters_only_where_something_is_drawn(params):
    X, y = table(500)
    one, again, other = (
        plain(max_iter=20, random_state=seed, **params).fit(X, y).predict(X) for seed in (1, 1, 2)
    )
    assert_array_equal(one, again)
    assert np.array_equal(one, other) == (not params)
    assert np.mean((one - y) ** 2) < 0.6 * y.var()
