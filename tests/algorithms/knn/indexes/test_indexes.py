"""The four indexes find exactly what measuring every row finds, and measure less where they can."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from mlbench import create
from mlbench.algorithms.knn.indexes.cover_tree import BASE
from mlbench.algorithms.knn.nearest import nothing_found, offer
from mlbench.kernels import parallel
from mlbench.kernels.jit import kernel
from mlbench.kernels.rows import as_rows
from tests.algorithms.knn.plain import nearest_first

INDEXES = ["knn.ball_tree", "knn.cover_tree", "knn.vp_tree", "knn.ball_cover"]
each_index = pytest.mark.parametrize("name", INDEXES)


def fit(name, X):
    model = create(name)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(X, np.arange(X.shape[0]) % 2)


def spread(X, layout):
    """The same points as floats, integer codes or sparse rows."""
    if layout == "sparse":
        return sparse.csr_array(np.pad(X, [(0, 0), (100, 100)]))
    return np.tile(X, {"floats": 1, "codes": 13}[layout])


each_layout = pytest.mark.parametrize("layout", ["floats", "codes", "sparse"])

CLOUDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(1, 5, shape) / 10,
    "identical": lambda rng, shape: np.ones(shape),
    "far from the origin": lambda rng, shape: rng.normal(size=shape) + 1e9,
    "a line": lambda rng, shape: rng.integers(1, 300, (shape[0], 1)) * np.array([0.1, 0.7, 0.3]),
    "many scales": lambda rng, shape: (
        rng.normal(size=shape) * 10 ** rng.uniform(-9, 9, (shape[0], 1))
    ),
    "tight clusters": lambda rng, shape: rng.integers(1, 3, shape) + 1e-9 * rng.normal(size=shape),
}


@each_index
@each_layout
@pytest.mark.parametrize("cloud", CLOUDS)
def test_the_neighbours_are_brute_forces(name, layout, cloud):
    points = spread(CLOUDS[cloud](np.random.default_rng(0), (750, 3)), layout)
    X, queries = points[:600], points[550:]
    index, brute = fit(name, X), fit("knn.brute", X)
    for k in (1, 7, 70):
        assert_array_equal(index.kneighbors(queries, k), brute.kneighbors(queries, k))


@kernel
def offer_every_row(nearest, queries, rows):
    for query in range(queries.shape[0]):
        for row in range(rows.shape[0]):
            offer(nearest, queries, query, rows, row)


@each_index
@each_layout
@pytest.mark.parametrize("scale", [1e-162, 1e154], ids=["underflow", "overflow"])
def test_squares_beyond_the_range_of_floats_lose_no_neighbour(name, layout, scale):
    points = spread(np.random.default_rng(0).normal(size=(400, 3)) * scale, layout)
    X, queries = points[:300], points[280:]
    plain = nothing_found(queries.shape[0], 5)
    offer_every_row(plain, as_rows(queries), as_rows(X))
    assert_array_equal(fit(name, X).kneighbors(queries, 5)[1], plain.rows)


@each_index
@each_layout
@given(rows=st.integers(1, 120), seed=st.integers(0, 2**31), data=st.data())
def test_any_k_on_a_grid_matches_a_plain_sort(name, layout, rows, seed, data):
    points = np.random.default_rng(seed).integers(1, 6, (rows + 9, 3)).astype(float)
    k = data.draw(st.integers(1, rows))
    plain = nearest_first(cdist(points[rows:], points[:rows], "sqeuclidean"))[:, :k]
    points = spread(points, layout)
    assert_array_equal(fit(name, points[:rows]).kneighbors(points[rows:], k)[1], plain)


@each_index
@pytest.mark.parametrize("density", [0.03, 1])
def test_many_dimensions_in_float32_with_queries_far_outside(name, density):
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(900, 75)) * (rng.random((900, 75)) < density)).astype(np.float32)
    points[-20:] *= 1e4
    X, queries = points[:600], points[600:]
    assert_array_equal(
        fit(name, X).kneighbors(queries, 3), fit("knn.brute", X).kneighbors(queries, 3)
    )


@each_index
@each_layout
def test_few_dimensions_leave_most_rows_unmeasured(name, layout):
    points = spread(np.random.default_rng(0).random((10_300, 3)), layout)
    model = fit(name, points[300:])
    model.predict(points[:300])
    assert 300 <= model.work_["exact_distances"] <= model.work_["distances"] < 0.06 * 300 * 10_000


@pytest.mark.parametrize("name", ["knn.ball_tree", "knn.vp_tree"])
def test_equidistant_rows_do_not_make_the_build_quadratic(name):
    assert fit(name, sparse.eye_array(4000, format="csr")).work_["build_distances"] < 50 * 4000


@each_index
@each_layout
def test_threads_change_neither_the_index_nor_the_work(name, layout, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 100)
    X, results = spread(np.random.default_rng(0).normal(size=(1500, 3)), layout), []
    for threads in (1, 3):
        with parallel.using_threads(threads):
            model = fit(name, X)
            results.append((model.kneighbors()[1].tolist(), model.work_))
    assert results[0] == results[1]


@pytest.fixture(scope="module")
def plane():
    return np.random.default_rng(0).normal(size=(900, 2))


def children(tree, node):
    return tree.nodes[node["first_child"] :][: node["children"]]


def below(tree, node):
    return tree.points[node["start"] : node["stop"]]


def test_a_ball_is_a_centroid_and_its_farthest_row(plane):
    tree = fit("knn.ball_tree", plane)._tree
    for node in tree.nodes[1:]:
        rows, centre = below(tree, node), tree.points[node["pivot"]]
        assert_allclose(centre, rows.mean(axis=0))
        assert node["outer"] == pytest.approx(cdist([centre], rows).max())


def test_a_cover_trees_children_are_separated_and_cover_their_rows(plane):
    tree = fit("knn.cover_tree", plane)._tree
    parents = [node for node in tree.nodes[1:] if node["children"]]
    assert len(parents) > 100
    for node in parents:
        radius = BASE ** (np.ceil(np.log(node["outer"]) / np.log(BASE)) - 1)
        childless = range(node["start"], node["start"] + node["bucket"])
        pivots = list({node["pivot"], *childless, *children(tree, node)["pivot"]})
        assert pdist(tree.points[pivots]).min() > radius >= children(tree, node)["outer"].max()


def test_a_vantage_points_cut_has_the_least_variance(plane):
    tree = fit("knn.vp_tree", plane)._tree
    inner, outer = children(tree, tree.nodes[1])
    distances = np.sort(cdist(tree.points[[inner["pivot"]]], tree.points[1:])[0])
    cut = min(
        range(30, 870), key=lambda at: sum(len(d) * d.var() for d in np.split(distances, [at]))
    )
    assert (inner["outer"], outer["inner"]) == pytest.approx(distances[cut - 1 : cut + 1])


def test_a_ball_cover_gives_each_row_to_the_nearest_of_root_n_representatives(plane):
    tree = fit("knn.ball_cover", plane)._tree
    lists = tree.nodes[1:]
    assert len(lists) == 30
    owners = cdist(tree.points[:870], tree.points[lists["pivot"]]).argmin(axis=1)
    assert_array_equal(owners, np.repeat(np.arange(30), lists["bucket"]))
