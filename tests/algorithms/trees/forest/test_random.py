import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import rankdata
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

from mlbench.algorithms.trees.forest import bags
from mlbench.algorithms.trees.forest.estimators import RandomForest
from mlbench.algorithms.trees.shared.ranks import ranked
from mlbench.kernels.rows import frozen


def only_tree(monkeypatch, X, y, **params):
    """A forest of one tree, and how often its bootstrap drew each row."""
    weights, bootstrap = np.zeros(len(y)), bags.fill_bag

    def watched(plan, bag, state):
        size = bootstrap(plan, bag, state)
        weights[np.argsort(y, kind="stable")[bag.rows[:size]]] = bag.weights[:size]
        return size

    monkeypatch.setattr(bags, "fill_bag", watched)
    return RandomForest(1, random_state=0, **params).fit(X, y), weights


def gini(class_weights):
    """Times the weight."""
    total = class_weights.sum(axis=-1)
    return total - (class_weights**2).sum(axis=-1) / total


def least_gini(column, class_weights, min_leaf):
    order = np.argsort(column)
    left = np.cumsum(class_weights[order], axis=0)[:-1]
    sizes = np.arange(1, len(column))
    allowed = (np.diff(column[order]) > 0) & (np.minimum(sizes, sizes[::-1]) >= min_leaf)
    return (gini(left) + gini(class_weights.sum(axis=0) - left))[allowed].min(initial=np.inf)


def assert_every_cut_is_the_best(model, X, y, weights, every_feature=True):
    """Walk the tree beside a plain search. Leaves must be those that cannot be split."""
    class_weights, min_leaf = np.eye(y.max() + 1)[y] * weights[:, None], model.min_samples_leaf
    pending, nodes = [(0, np.flatnonzero(weights))], model.trees_.nodes
    expected = np.zeros_like(class_weights)
    while pending:
        place, rows = pending.pop()
        node, here = nodes[place], class_weights[rows]
        feature, threshold, child = node["feature"], node["threshold"], node["child"]
        columns = X[rows].T if every_feature or child == place else [X[rows, feature]]
        assert len(rows) >= min_leaf
        if child == place:
            pure = len(set(y[rows])) == 1
            assert pure or all(least_gini(c, here, min_leaf) == np.inf for c in columns)
            expected[rows] = here.sum(axis=0) / here.sum()
            continue
        values = X[rows, feature].astype(np.float64)
        left = values <= threshold
        best = min(least_gini(column, here, min_leaf) for column in columns)
        found = gini(here[left].sum(axis=0)) + gini(here[~left].sum(axis=0))
        assert found == pytest.approx(best, rel=3e-6, abs=1e-9)
        assert threshold == pytest.approx((values[left].max() + values[~left].min()) / 2)
        pending += [(child, rows[left]), (child + 1, rows[~left])]
    assert_allclose(model.predict_proba(X)[weights > 0], expected[weights > 0])


def problem(kind, rows, columns, classes):
    rng = np.random.default_rng(rows)
    y = rng.integers(classes, size=rows)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(classes, columns))[y]
    X = {
        "real": X,
        "few values": X.round(),
        "bytes": (X * 20).clip(0, 255).round(),
        "half zeros": X * (rng.random(X.shape) < 0.5),
        "too close for float32": 1 + X * 1e-9,
        "mixed": np.where(np.arange(columns) % 5, 3 * (X > 1) - 1, X),
        "sparse": X.round(1) * (rng.random(X.shape) < 0.04),
    }[kind]
    return X, y


@pytest.mark.parametrize("min_leaf", [1, 7])
@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(2500, 3, 2), (900, 13, 7), (500, 37, 19)]
)
@pytest.mark.parametrize(
    "kind",
    ["real", "few values", "bytes", "half zeros", "too close for float32", "sparse", "mixed"],
)
def test_every_cut_is_the_best(kind, rows, columns, classes, min_leaf, monkeypatch):
    X, y = problem(kind, rows, columns, classes)
    model, weights = only_tree(monkeypatch, X, y, max_features=None, min_samples_leaf=min_leaf)
    assert weights.sum() == rows
    assert_every_cut_is_the_best(model, X, y, weights)


@pytest.mark.parametrize("kind", ["few values", "sparse"])
def test_features_are_drawn_until_one_can_split(kind, monkeypatch):
    X, y = problem(kind, 400, 30, 3)
    X[:, ::2] = 0
    model, weights = only_tree(monkeypatch, X, y, max_features=2)
    assert_every_cut_is_the_best(model, X, y, weights, every_feature=False)


@pytest.mark.parametrize("unsampled", [0, 3, 300])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ranks_keep_the_order_of_values_that_the_sample_missed(dtype, unsampled):
    rng = np.random.default_rng(0)
    X = rng.choice([-2, -0.0, 0, 0.5, 7], (20_001, 19)).astype(dtype)
    X[4 : 4 + 3 * unsampled : 3, 5] = rng.normal(size=unsampled)
    order = rng.permutation(len(X))
    by_row, by_column = ranked(frozen(X), order)
    assert_array_equal(by_row, by_column.T)
    assert by_row.dtype == (np.uint16 if unsampled > 256 else np.uint8)
    for ranks, values in zip(by_column, X[order].T):
        assert_array_equal(rankdata(ranks[: len(X)]), rankdata(values))


def test_one_hot_columns_that_are_constant_in_a_node_use_up_no_draws(monkeypatch):
    X, y = problem("real", 300, 2, 3)
    X = np.pad(X, [(0, 0), (0, 30)], constant_values=1)
    model, weights = only_tree(monkeypatch, X, y, max_features=2)
    assert_every_cut_is_the_best(model, X, y, weights)


def test_the_minimum_leaf_counts_distinct_rows():
    """Every cut leaves too few rows, however often they were drawn."""
    X, y = np.ones((200, 17)), np.arange(200) % 2
    X[:3, 0], X[:, 1:] = 2, 1 + (np.arange(200) < 4)[:, None]
    weights = np.where(np.arange(200) < 4, 30, 1)
    model = RandomForest(20, None, min_samples_leaf=5, random_state=0).fit(X, y, weights)
    assert model.work_["nodes"] == 20


def test_more_distinct_values_than_16_bits_hold(monkeypatch):
    X = np.random.default_rng(0).normal(size=(70_000, 2))
    y = (X[:, 0] > X[:, 1] ** 2 - 1).astype(int)
    model, weights = only_tree(monkeypatch, X, y, max_features=None)
    assert_every_cut_is_the_best(model, X, y, weights)


@pytest.mark.parametrize("low", [1.0, -1.7e308, 1.7e308, 0.0, -5e-324])
def test_neighbouring_floats_are_told_apart(low):
    X, y = np.tile([low, np.nextafter(low, np.inf)], 20)[:, None], np.tile([0, 1], 20)
    assert_array_equal(RandomForest(3, random_state=0).fit(X, y).predict(X), y)


def test_is_as_accurate_as_scikit_learn():
    X, y = load_digits(return_X_y=True)
    ours, theirs = (
        kind(100, random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for kind in (RandomForest, RandomForestClassifier)
    )
    assert ours > theirs - 0.01


def test_weights_are_chances_of_being_drawn():
    X, y = np.ones((300, 1)), np.arange(300) % 3
    model = RandomForest(200, random_state=0).fit(X, y, sample_weight=np.array([1, 0, 3])[y])
    assert_allclose(model.predict_proba([[1]]), [[0.25, 0, 0.75]], atol=0.01)
    assert model.predict_proba([[1]])[0, 1] == 0


@pytest.mark.parametrize(
    ("wanted", "draws"), [("sqrt", 7), ("log2", 5), (0.1, 5), (1, 1), (1.0, 50), (99, 50)]
)
def test_max_features(wanted, draws):
    X = np.repeat([[1.0], [2.0]], 50, axis=1).repeat(20, axis=0)
    model, everything = (
        RandomForest(1, features, random_state=0).fit(X, X[:, 0]) for features in (wanted, None)
    )
    assert model.work_["values"] * 50 == everything.work_["values"] * draws


def test_a_tree_deeper_than_pythons_stack_fits_predicts_and_pickles():
    X = sparse.csr_array(sparse.vstack([sparse.eye(2000), sparse.csr_array((2000, 2000))]))
    y = np.arange(4000) < 2000
    model = pickle.loads(pickle.dumps(RandomForest(1, random_state=0).fit(X, y)))
    assert model.work_["leaves"] - 1 == model.predict(X).sum() > 1100


def test_wide_sparse_rows_stay_sparse():
    X = sparse.random_array((2000, 200_000), density=1e-4, format="csr", rng=0)
    y = np.arange(2000) % 2
    RandomForest(1).fit(X, y).predict(X)
    tracemalloc.start()
    accuracy = RandomForest(9, random_state=0).fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.8
    assert peak < 100e6
