"""One tree on all the rows, against a plain search and against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mlbench import create
from tests.algorithms.trees.forest.test_random import assert_every_cut_is_the_best, problem

KINDS = ["real", "few values", "half zeros", "too close for float32", "sparse", "mixed"]


def best_gain(column, y, weights, min_leaf):
    order = np.argsort(column)
    left = np.cumsum(weights[order])[:-1]
    sums = np.cumsum((weights * (y - np.average(y, weights=weights)))[order])[:-1]
    sizes = np.arange(1, len(y))
    allowed = (np.diff(column[order]) > 0) & (np.minimum(sizes, sizes[::-1]) >= min_leaf)
    return (sums**2 / left / (weights.sum() - left))[allowed].max(initial=-1)


def assert_every_cut_gains_most(model, X, y, weights):
    pending, nodes = [(0, np.flatnonzero(weights))], model.trees_.nodes
    predicted = model.predict(X)
    while pending:
        place, rows = pending.pop()
        node, here = nodes[place], (y[rows] - y[rows[0]], weights[rows], model.min_samples_leaf)
        best = max(best_gain(column, *here) for column in X[rows].T)
        if node["child"] == place:
            assert best < 0 or not here[0].any()
            assert_allclose(predicted[rows], np.average(y[rows], weights=weights[rows]))
            continue
        left = X[rows, node["feature"]] <= node["threshold"]
        assert best_gain(1.0 * left, *here) == pytest.approx(best, rel=2e-4, abs=1e-12)
        pending += [(node["child"], rows[left]), (node["child"] + 1, rows[~left])]


@pytest.mark.parametrize(("min_leaf", "is_weighted"), [(1, False), (7, True)])
@pytest.mark.parametrize(("rows", "columns"), [(3600, 3), (500, 19), (150, 70)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_cut_lowers_the_squared_error_most(kind, rows, columns, min_leaf, is_weighted):
    X, labels = problem(kind, rows, columns, 5)
    rng = np.random.default_rng(0)
    y = 1e9 + labels + rng.normal(size=rows).round(1)
    weights = (0.1 + rng.random(rows)) * (rng.random(rows) < 0.9) if is_weighted else np.ones(rows)
    model = create("tree.cart", "regress", min_samples_leaf=min_leaf, random_state=0)
    assert_every_cut_gains_most(model.fit(X, y, weights), X, y, weights)


@pytest.mark.parametrize(("rows", "columns"), [(3600, 3), (400, 37)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_cut_lowers_the_gini_index_most(kind, rows, columns):
    (X, y), weights = problem(kind, rows, columns, 4), np.arange(rows) % 4.0
    model = create("tree.cart", random_state=0).fit(X, y, weights)
    assert_every_cut_is_the_best(model, X, y, weights)


def untied_cuts(ours, theirs, X):
    """Walk both trees while they divide the rows alike. Returns how many nodes do and do not."""
    pending, nodes, same, different = [(0, 0, np.arange(len(X)))], ours.trees_.nodes, 0, 0
    while pending:
        place, other, rows = pending.pop()
        if len(rows) < 2:
            continue
        node, children = nodes[place], [theirs.children_left[other], theirs.children_right[other]]
        left = X[rows, node["feature"]] <= node["threshold"]
        their_left = X[rows, theirs.feature[other]] <= theirs.threshold[other]
        if not ((left == their_left).all() or (left != their_left).all()):
            different += 1
            continue
        same, children = same + 1, children if left[0] == their_left[0] else children[::-1]
        pending += zip((node["child"], node["child"] + 1), children, (rows[left], rows[~left]))
    return same, different


def test_a_fully_grown_tree_makes_scikit_learns_splits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 6)).astype(np.float32)
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(size=len(X))
    ours, theirs = create("tree.cart", "regress").fit(X, y), DecisionTreeRegressor().fit(X, y)
    assert untied_cuts(ours, theirs.tree_, X) == (len(X) - 1, 0)


@pytest.mark.parametrize("limit", [{"max_depth": 4}, {"min_samples_split": 500}])
@pytest.mark.parametrize(
    ("task", "kind"), [("classify", DecisionTreeClassifier), ("regress", DecisionTreeRegressor)]
)
def test_limits_mean_what_scikit_learns_do(task, kind, limit):
    X, y = problem("real", 5000, 4, 3)
    X = X.astype(np.float32)
    ours, theirs = create("tree.cart", task, **limit).fit(X, y), kind(**limit).fit(X, y)
    assert ours.work_["nodes"] == theirs.tree_.node_count
    assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_targets_unit_changes_no_cut(unit):
    X, y = problem("real", 300, 4, 300)
    plain, scaled = (
        create("tree.cart", "regress", random_state=0).fit(X, y * size) for size in (1, unit)
    )
    assert_array_equal(scaled.trees_.nodes, plain.trees_.nodes)


def test_outliers_that_cancel_do_not_hide_the_best_cut():
    X = np.random.default_rng(0).integers(10, size=(1000, 3)).astype(float)
    y = (X[:, 0] > 4).astype(float)
    X[1], y[:2] = X[0], (1e7, -1e7)
    model = create("tree.cart", "regress", max_depth=1).fit(X, y)
    assert_allclose(model.predict(X[2:]), y[2:], atol=0.01)
