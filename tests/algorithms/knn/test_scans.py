import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from mlbench import create
from tests.algorithms.knn.plain import nearest_first

pytestmark = pytest.mark.parametrize("name", ["knn.brute", "knn.filtered", "knn.kd_tree"])


def plain_neighbours(X, queries, k):
    distances2 = np.array([((X.astype(float) - query) ** 2).sum(axis=1) for query in queries])
    return nearest_first(distances2)[:, :k]


def with_wild_rows(X):
    X[::50] *= 1e6
    return X


SHAPES = {
    "one column": lambda rng: rng.normal(size=(500, 1)),
    "odd width": lambda rng: rng.normal(size=(500, 37)),
    "low rank": lambda rng: rng.normal(size=(500, 6)) @ rng.normal(size=(6, 200)),
    "far from the origin": lambda rng: rng.normal(size=(500, 20)) + 1e4,
    "ties and duplicates": lambda rng: rng.integers(3, size=(500, 4)),
    "all the same": lambda rng: np.ones((500, 3)),
    "tiny": lambda rng: rng.normal(size=(500, 8)) * 1e-30,
    "huge": lambda rng: rng.normal(size=(500, 8)) * 1e30,
    "wild rows": lambda rng: with_wild_rows(rng.normal(size=(500, 8))),
    "tight clumps": lambda rng: rng.integers(2, size=(500, 3)) + rng.normal(size=(500, 3)) * 1e-5,
    "sparse": lambda rng: rng.integers(1, 4, (500, 90)) * (rng.random((500, 90)) < 0.03),
    "sparse and far": lambda rng: np.pad(rng.normal(size=(500, 3)) + 1e7, [(0, 0), (0, 90)]),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [1, 7, 389])
def test_neighbours_are_exact(name, shape, dtype, k):
    X, queries = np.split(SHAPES[shape](np.random.default_rng(0)).astype(dtype), [389])
    model = create(name, n_neighbors=k).fit(X, np.arange(len(X)) % 3)
    assert_array_equal(model.kneighbors(queries)[1], plain_neighbours(X, queries, k))


def test_distances_votes_and_own_neighbours_match_scikit_learn(name):
    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(200, 5)), rng.integers(4, size=200), rng.normal(size=(50, 5))
    ours, theirs = create(name, n_neighbors=4).fit(X, y), KNeighborsClassifier(4).fit(X, y)
    assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries))
    assert_allclose(ours.kneighbors(), theirs.kneighbors())
    assert_array_equal(ours.predict_proba(queries), theirs.predict_proba(queries))
    assert_array_equal(ours.predict(queries), theirs.predict(queries))


@pytest.mark.parametrize("scale", [1e-162, 1e153])
def test_sparse_rows_whose_squares_leave_float64s_range(name, scale):
    X = np.pad(np.random.default_rng(0).uniform(8, 12, (300, 3)) * scale, [(0, 0), (0, 90)])
    found = create(name, n_neighbors=3).fit(X[:200], np.arange(200) % 2).kneighbors(X[200:])[1]
    assert_array_equal(found, plain_neighbours(X[:200], X[200:], 3))


def test_few_rows_are_measured_in_floats(name):
    X = SHAPES["low rank"](np.random.default_rng(0)) + 1e4
    model = create(name).fit(X[:400], np.arange(400) % 2)
    model.predict(X[400:])
    if name == "knn.kd_tree":
        assert model.work_["distances"] < 100 * 400
    else:
        assert 100 <= model.work_["exact_distances"] < 1000


def test_more_neighbours_than_rows_is_refused(name):
    with pytest.raises(ValueError, match="n_neighbors must be from 1 to n_samples = 2"):
        create(name, n_neighbors=3).fit([[0.0], [1.0]], [0, 1]).predict([[0.5]])


LARGE = {
    "plane": lambda rng: rng.normal(size=(9000, 2)),
    "heavy tails": lambda rng: rng.standard_cauchy((9000, 3)) ** 3,
    "copies": lambda rng: rng.integers(2, size=(9000, 4)),
    "sparse copies": lambda rng: np.pad(rng.integers(3, size=(9000, 4)), [(0, 0), (0, 90)]),
    "one common row": lambda rng: rng.normal(size=(9000, 17)) * (rng.random((9000, 1)) < 0.1),
    "near copies": lambda rng: rng.integers(2, size=(9000, 4)) + 1e-9 * rng.normal(size=(9000, 4)),
}


@pytest.mark.parametrize("shape", LARGE)
@pytest.mark.parametrize("k", [5, 40])
def test_neighbours_among_many_rows_are_exact(name, shape, k):
    queries, X = np.split(LARGE[shape](np.random.default_rng(0)).astype(float), [40])
    model = create(name, n_neighbors=k).fit(X, np.arange(len(X)) % 3)
    assert_array_equal(model.kneighbors(queries)[1], plain_neighbours(X, queries, k))
    if shape == "copies":
        assert model.work_["distances"] <= 40 * 16
        assert_array_equal(model.kneighbors()[1][0], plain_neighbours(X, X[:1], k + 1)[0, 1:])


@pytest.mark.parametrize("rows", [600, 6000], ids=["few copies", "many copies"])
def test_ties_do_not_favour_the_first_class_of_a_sorted_file(name, rows):
    X, y = np.zeros((rows, 2)), np.arange(rows) >= rows // 4
    assert create(name, n_neighbors=20).fit(X, y).predict_proba(X[:1])[0, 1] == 0.75


@pytest.mark.parametrize("shape", ["plane", "copies"])
def test_neighbours_count_for_their_weights_and_none_has_no_weight(name, shape):
    rng = np.random.default_rng(0)
    queries, X = np.split(LARGE[shape](rng).astype(float), [40])
    y, weights = rng.integers(2, size=len(X)), rng.integers(3, size=len(X)) / 7
    order = plain_neighbours(X, queries, len(X))
    nearest = np.array([rows[weights[rows] > 0][:5] for rows in order])
    means = np.average(y[nearest], axis=1, weights=weights[nearest])
    regressor = create(name, "regress", n_neighbors=5).fit(X, y, weights)
    assert_array_equal(regressor.kneighbors(queries)[1], nearest)
    assert_allclose(regressor.predict(queries), means)
    assert_allclose(
        create(name, n_neighbors=5).fit(X, y, weights).predict_proba(queries)[:, 1], means
    )


@pytest.mark.parametrize("weight", [5e-324, 1e308])
def test_the_weights_unit_changes_nothing(name, weight):
    X = np.arange(10.0)[:, None]
    model = create(name, "regress", n_neighbors=3).fit(X, X[:, 0] / 10, np.full(10, weight))
    assert_allclose(model.predict([[2.0]]), [0.2])
