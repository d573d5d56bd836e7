import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from mlbench import create
from mlbench.algorithms.kmeans.seeding import kmeans_plus_plus

VARIANTS = ["kmeans.lloyd", "kmeans.hamerly", "kmeans.elkan"]


def plain_closest(X, centres):
    return ((X[:, None].astype(float) - centres) ** 2).sum(axis=2).argmin(axis=1)


def plain_lloyd(X, start, weights=None, max_iter=1000):
    centres, weights = start.astype(float), np.ones(len(X)) if weights is None else weights
    labels = plain_closest(X, centres)
    for _ in range(max_iter):
        for j in np.unique(labels[weights > 0]):
            centres[j] = np.average(X[labels == j].astype(float), 0, weights[labels == j])
        previous, labels = labels, plain_closest(X, centres)
        if (labels == previous).all():
            break
    return labels, centres


SHAPES = {
    "plane": lambda rng: rng.normal(size=(600, 2)),
    "wide": lambda rng: rng.normal(size=(600, 4)) @ rng.normal(size=(4, 133)),
    "codes": lambda rng: rng.normal(size=(600, 19)) + 3 * rng.integers(2, size=(600, 1)),
    "wide clumps": lambda rng: rng.normal(size=(600, 133)) + 1e4 * rng.integers(2, size=(600, 1)),
    "far from the origin": lambda rng: rng.normal(size=(600, 5)) + 1e4,
    "far clumps": lambda rng: rng.normal(size=(600, 3)) + 1e5 * rng.integers(2, size=(600, 1)),
    "tiny": lambda rng: rng.normal(size=(600, 3)) * 1e-30,
    "huge": lambda rng: rng.normal(size=(600, 3)) * 1e30,
    "sparse": lambda rng: rng.random((600, 70)) * (rng.random((600, 70)) < 0.06),
}


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [1, 5, 40])
def test_every_variant_gives_plain_lloyds_answer(name, shape, dtype, k):
    X = SHAPES[shape](np.random.default_rng(0)).astype(dtype)
    start = kmeans_plus_plus(X, k, random_state=0)
    model, (labels, centres) = create(name, n_clusters=k, init=start).fit(X), plain_lloyd(X, start)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.predict(X), labels)
    assert_allclose(model.inertia_, ((X - centres[labels]) ** 2).sum())
    assert model.converged_


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("copies", [1, 50])
def test_variants_agree_on_a_lattice_full_of_ties(seed, copies):
    X = np.tile(np.random.default_rng(seed).integers(4, size=(400, 3)), copies).astype(np.float32)
    lloyd, *others = (create(name, n_clusters=20, init=X[:20]).fit(X) for name in VARIANTS)
    for other in others:
        assert_array_equal(other.labels_, lloyd.labels_)
        assert_array_equal(other.cluster_centers_, lloyd.cluster_centers_)


@pytest.mark.parametrize("name", VARIANTS)
def test_ties_go_to_the_lowest_centre_and_an_empty_cluster_stays_put(name):
    model = create(name, n_clusters=3, init=[[1.0], [1.0], [9.0]]).fit([[0.0], [1.0], [2.0]])
    assert_array_equal(model.labels_, [0, 0, 0])
    assert_array_equal(model.cluster_centers_, [[1], [1], [9]])


@pytest.mark.parametrize("name", VARIANTS)
def test_weights_and_the_cap(name):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 2)), rng.integers(3, size=300) / 3
    with pytest.warns(ConvergenceWarning):
        model = create(name, n_clusters=6, init=X[:6], max_iter=2).fit(X, sample_weight=weights)
    assert_array_equal(model.labels_, plain_lloyd(X, X[:6], weights, max_iter=2)[0])
    assert (model.n_iter_, model.converged_) == (2, False)


def test_bounds_save_distances():
    X = SHAPES["plane"](np.random.default_rng(0))
    lloyd, hamerly, elkan = (
        create(name, n_clusters=30, random_state=0).fit(X).work_["distances"] for name in VARIANTS
    )
    assert elkan < hamerly < lloyd / 2


def test_seeding_finds_each_far_clump_and_copes_with_too_few_rows():
    X = np.repeat([[0.0], [100.0], [200.0]], [500, 3, 1], axis=0)
    assert set(kmeans_plus_plus(X, 3, random_state=0).ravel()) == {0, 100, 200}
    assert set(kmeans_plus_plus(X, 5, random_state=0).ravel()) == {0, 100, 200}
