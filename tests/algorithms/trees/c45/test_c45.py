import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mlbench.algorithms.trees.c45 import growth
from mlbench.algorithms.trees.c45.estimator import C45Tree
from mlbench.errors import InputError
from mlbench.kernels import parallel
from tests.algorithms.trees.c45.plain_c45 import PlainC45

NOMINAL = {4: 3, 5: 6, 6: 60}


def mixed_problem(seed, rows, missing):
    """Columns of every kind; the last has nearly a value for each row, and the one before has
    a value that no row takes."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.normal(size=rows).round(1),
            rng.normal(size=rows) * (rng.random(rows) < 0.5),
            rng.integers(1, 9, rows) + 6e-6 * rng.integers(3, size=rows) * (rng.random(rows) < 0.1),
            -rng.integers(4, size=rows),
            rng.integers(3, size=rows),
            rng.integers(5, size=rows),
            rng.integers(60, size=rows),
        ]
    )
    signal = X[:, 0] + X[:, 1] + (X[:, 2] > 4) + 0.5 * X[:, 3] + (X[:, 4] == 1) * (X[:, 5] - 2)
    y = np.digitize(signal + rng.normal(scale=0.6, size=rows), [-1, 0.5])
    X[rng.random(X.shape) < missing * (np.arange(7) != 3)] = np.nan
    return X, y


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("seed", range(8))
def test_follows_the_plain_rules(seed, missing, prune):
    X, y = mixed_problem(seed, 150, missing)
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(y)) if seed % 2 else None
    params = {
        "prune": prune,
        "min_samples_leaf": 1 + seed % 3,
        "confidence": 0.25 if seed < 5 else 0.05,
        "categorical_features": {4: 3, 5: 6} if seed % 4 else NOMINAL,
    }
    model, plain = (kind(**params).fit(X, y, weights) for kind in (C45Tree, PlainC45))
    assert model.work_["nodes"] == plain.size(plain.root)
    new, _ = mixed_problem(seed + 100, 300, 0.1)
    new[::7, 5] = 5
    assert_allclose(model.predict_proba(new), plain.predict_proba(new), atol=1e-9)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_follows_the_plain_rules_on_complete_numeric_rows(dtype, layout):
    (X, y), (new, _) = mixed_problem(0, 400, 0), mixed_problem(1, 3000, 0)
    new[:, 0] += np.resize([0, 5e-6, 2e-5], len(new))
    X, new = X.astype(dtype), new.astype(dtype)
    model, plain = C45Tree(prune=False).fit(layout(X), y), PlainC45(prune=False).fit(X, y)
    assert_allclose(model.predict_proba(layout(new)), plain.predict_proba(new), atol=1e-12)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize(
    ("dtype", "unit", "offset"),
    [
        (np.float32, 1e-9, 0),
        (np.float32, 1e20, 0),
        (np.float64, 1e-200, 0),
        (np.float64, 1e9, 0),
        (np.float64, 1, 1.7e9),
        (np.float64, 1e-9, -1),
    ],
)
def test_a_columns_unit_and_offset_do_not_change_the_tree(dtype, unit, offset, missing):
    X, y = mixed_problem(0, 1000, missing)
    X = X[:, :4].round(2)
    plain, moved = X.astype(dtype), (X * unit + offset).astype(dtype)
    first, second = (C45Tree(prune=False).fit(Z[:500], y[:500]) for Z in (plain, moved))
    assert first.work_["nodes"] > 20
    assert_array_equal(second.tree_.features, first.tree_.features)
    assert_allclose(second.predict_proba(moved), first.predict_proba(plain), atol=1e-12)


@pytest.mark.parametrize(
    "values", [[0, 1e-9, 1, 2, 1.7e9], [1e6, 1e6 + 1, 2e6, 3e6, 4e6], [1, 1 + 2**-52, 2, 3, 4]]
)
def test_any_two_values_that_differ_can_be_told_apart(values):
    X, y = np.repeat(values, 20)[:, None], np.arange(100) < 20
    assert_array_equal(C45Tree().fit(X, y).predict(X), y)


def test_a_large_node_keeps_more_than_the_minimum_on_each_side():
    X, y = np.arange(1000.0)[:, None], np.arange(1000) < 10
    assert C45Tree(prune=False).fit(X, y).tree_.thresholds[0] == 24


@pytest.mark.parametrize("missing", [0, 0.1])
def test_sharing_nodes_among_threads_and_sparse_rows_change_nothing(missing, monkeypatch):
    X, y = mixed_problem(0, 2000, missing)
    model = C45Tree(categorical_features=NOMINAL)
    with parallel.using_threads(1):
        alone, work = model.fit(X, y).tree_, model.work_
    monkeypatch.setattr(growth, "_FEWEST_SHARED_ENTRIES", 0)
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 100)
    with parallel.using_threads(3):
        model.fit(sparse.csr_array(X), y)
    assert model.work_ == work
    for field, expected in zip(model.tree_, alone):
        assert_array_equal(field, expected)


def test_a_list_of_nominal_columns_takes_their_values_from_the_data():
    X, y = mixed_problem(1, 300, 0.1)
    listed = C45Tree(categorical_features=[4, 5]).fit(X, y)
    declared = C45Tree(categorical_features={4: 3, 5: 5}).fit(X, y)
    assert_array_equal(listed.predict_proba(X), declared.predict_proba(X))


def test_an_undeclared_code_counts_as_missing():
    X, y = np.repeat([0.0, 1, 2, 2], 5)[:, None], np.repeat([0, 1, 2, 2], 5)
    model = C45Tree(categorical_features=[0]).fit(X, y)
    shares = model.predict_proba([[np.nan], [3], [-1], [0.5], [1e30]])
    assert_allclose(shares, [[0.25, 0.25, 0.5]] * 5)


@pytest.mark.parametrize(
    ("nominal", "message"),
    [
        ([2], "names column 2"),
        (["colour"], "names column 'colour'"),
        ([True, False], "names column True"),
        ([1], "column 1 holds 0.5"),
        ({0: 2}, "column 0 holds 2"),
        ({0: 10**9}, "up to 100,000"),
    ],
)
def test_wrong_nominal_columns_are_named(nominal, message):
    with pytest.raises(InputError, match=message):
        C45Tree(categorical_features=nominal).fit([[0, 0.5], [2, 1]], [0, 1])


def test_infinity_is_refused():
    with pytest.raises(ValueError, match="infinity"):
        C45Tree().fit([[np.nan], [np.inf]], [0, 1])


@pytest.mark.parametrize("prune", [False, True])
def test_a_tree_deeper_than_pythons_stack_fits_predicts_and_pickles(prune):
    X, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    model = pickle.loads(pickle.dumps(C45Tree(prune=prune).fit(X, y, np.full(1200, 100))))
    depths = np.zeros(model.work_["nodes"], int)
    for node, (first, count) in enumerate(zip(model.tree_.first_children, model.tree_.branches)):
        depths[first : first + count] = depths[node] + 1
    assert depths.max() > 1000
    assert_array_equal(model.predict(X), y)


def test_wide_sparse_rows_stay_sparse():
    X = sparse.random_array((2000, 200_000), density=1e-4, format="csr", rng=0)
    y = np.arange(2000) % 2
    X = sparse.hstack([X, sparse.csr_array(y[:, None] * 1.0)], format="csr")
    C45Tree().fit(X, y).predict(X)
    tracemalloc.start()
    predicted = C45Tree().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(predicted, y)
    assert peak < 50e6
