"""Extra trees, and both forests as regressors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest
from sklearn import ensemble
from sklearn.datasets import make_friedman1

from mlbench import create

PEERS = {"forest.random": "RandomForest", "forest.extra": "ExtraTrees"}


@pytest.mark.parametrize("zero_columns", [0, 60], ids=["dense", "sparse"])
def test_a_threshold_is_uniform_over_the_values_and_not_over_their_ranks(zero_columns):
    values = np.append(-2, np.linspace(0, 2, 60) ** 3)
    X = np.pad(values[:, None], [(0, 0), (0, zero_columns)])
    trees = create("forest.extra", "regress", n_estimators=500, max_depth=1, random_state=0)
    trees = trees.fit(X, values).trees_
    assert kstest(trees.nodes["threshold"][trees.roots], "uniform", (-2, 10)).pvalue > 0.01


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_equal_columns_are_chosen_equally_often(task):
    X, y = np.repeat([[0.0], [1.0]], 20, axis=1), np.arange(2)
    model = create("forest.extra", task, n_estimators=1000, max_features=None, random_state=0)
    trees = model.fit(X, y).trees_
    assert_allclose(np.bincount(trees.nodes["feature"][trees.roots]), 50, atol=25)


@pytest.mark.parametrize("max_features", [None, 80, 3])
@pytest.mark.parametrize("density", [0.04, 1])
def test_leaves_are_pure_unless_they_would_be_too_small(density, max_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 200)) * (rng.random((300, 200)) < density)
    y, settings = rng.normal(size=300), {"n_estimators": 1, "max_features": max_features}
    whole, coarse = (
        create("forest.extra", "regress", min_samples_leaf=leaf, random_state=0, **settings)
        for leaf in (1, 4)
    )
    assert_allclose(whole.fit(X, y).predict(X), y)
    assert np.unique(coarse.fit(X, y).predict(X), return_counts=True)[1].min() == 4


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("max_features", [1.0, 0.3])
def test_regresses_as_well_as_scikit_learn(name, max_features):
    X, y = make_friedman1(3000, noise=1, random_state=0)
    settings = {"n_estimators": 60, "max_features": max_features, "random_state": 0}
    peer = getattr(ensemble, f"{PEERS[name]}Regressor")(**settings)
    ours, theirs = (
        np.std(model.fit(X[:800], y[:800]).predict(X[800:]) - y[800:])
        for model in (create(name, "regress", **settings), peer)
    )
    assert ours == pytest.approx(theirs, rel=0.03)
