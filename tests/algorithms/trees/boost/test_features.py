import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score

from mlbench.algorithms.trees.boost.features.coding import FEATURE, Coding, dense_codes
from mlbench.algorithms.trees.boost.features.statistics import TargetStatistics
from mlbench.algorithms.trees.boost.features.thresholds import choose_thresholds
from mlbench.errors import InputError
from mlbench.kernels.rows import as_rows
from tests.algorithms.trees.boost.problems import booster, plain


@pytest.mark.parametrize("bins", [2, 16, 17, 33, 255])
def test_a_code_counts_the_thresholds_that_a_value_does_not_pass(bins):
    X = np.random.default_rng(0).normal(size=(2000, 2))
    found, features = choose_thresholds(as_rows(X), bins), np.zeros(2, FEATURE)
    features["column"], features["start"], features["size"] = [0, 1], found.starts, found.counts
    cuts = found.values[: bins - 1]
    new = np.repeat(np.r_[cuts, np.nextafter(cuts, 9), -9, 9, np.nan][:, None], 2, axis=1)
    codes = dense_codes(Coding(features, found.values, np.empty(0, np.uint8)), new)[0, : len(new)]
    assert_array_equal(codes, [*(bins - np.searchsorted(cuts, new[:-1, 0])), 0])
    assert np.ptp(np.bincount(np.searchsorted(cuts, X[:, 0]), minlength=bins)) <= 2


def test_a_common_value_leaves_the_other_bins_to_rare_ones():
    column = np.r_[np.full(10_000, 7.5), np.arange(15)]
    assert choose_thresholds(as_rows(column[:, None]), 16).counts == [15]


def test_a_row_sees_only_the_targets_of_earlier_groups():
    rng = np.random.default_rng(0)
    y, weights = rng.normal(size=60), rng.uniform(1, 2, 60)
    levels, times = rng.integers(4, size=60), rng.integers(20, size=60)
    means, sizes = TargetStatistics(y, 0, weights, times).of(levels, 5)

    def mean(chosen):
        prior = np.average(y, weights=weights)
        return (weights[chosen] @ y[chosen] + 5 * prior) / (weights[chosen].sum() + 5)

    assert_allclose(
        means.of_rows, [mean((levels == a) & (times < b)) for a, b in zip(levels, times)]
    )
    assert_allclose(means.of_levels, [mean(levels == level) for level in range(5)])
    assert_array_equal(sizes.of_levels, np.bincount(levels, minlength=5))


@pytest.mark.parametrize("early_stopping", [True, False])
def test_random_labels_with_a_thousand_levels_score_at_chance(early_stopping):
    rng = np.random.default_rng(0)
    X, y = rng.integers(1000, size=(12_000, 1)) * 1.0, rng.integers(2, size=12_000)
    model = booster(2, early_stopping=early_stopping, categorical_features={0: 1000})
    chances = model.fit(X[:4000], y[:4000]).predict_proba(X[4000:])[:, 1]
    assert roc_auc_score(y[4000:], chances) == pytest.approx(0.5, abs=0.02)
    # A leak would fit the training rows, and make it sure of its guesses.
    assert model.objective_ > (0.66 if early_stopping else 0.5)
    assert not early_stopping or np.abs(chances - 0.5).mean() < 0.04


@pytest.mark.parametrize("levels", [12, 400])
@pytest.mark.parametrize("classes", [0, 2, 4, 30])
def test_levels_are_learnt_whatever_their_order_and_unseen_ones_work(levels, classes):
    rng = np.random.default_rng(0)
    X = rng.integers(levels, size=(8000, 1))
    y = rng.permutation(np.arange(levels) % (classes or 3))[X[:, 0]]
    model = booster(classes, categorical_features={0: levels + 1})
    model.fit(X, y, groups=np.zeros(len(y)))
    assert np.abs(model.predict(X) - y).mean() < 0.05
    unseen = model.predict(np.array([[levels], [levels + 50], [-1], [0.5], [1e300]]))
    assert len(set(unseen)) == 1
    assert -0.1 <= unseen[0] <= y.max() + 0.1


@pytest.mark.parametrize("side", [0, 1])
def test_missing_values_learn_their_side(side):
    X = np.r_[np.arange(200.0), np.full(30, np.nan)][:, None]
    y = np.r_[np.arange(200) >= 100, np.full(30, side)]
    assert_array_equal(plain(2, max_leaf_nodes=2).fit(X, y).predict(X), y)


@pytest.mark.parametrize("cut", [50, 150])
def test_a_gap_that_training_never_saw_goes_with_most_rows(cut):
    X = np.arange(200.0)[:, None]
    assert plain(2).fit(X, X[:, 0] >= cut).predict([[np.nan]]) == [cut < 100]


def test_a_million_sparse_columns_are_never_made_dense():
    rng = np.random.default_rng(0)
    X = sparse.random_array((20_000, 1_000_000), density=3e-6, rng=rng, format="csr")
    y = rng.integers(2, size=20_000)
    X = sparse.hstack([X, sparse.csr_array(y[:, None] * 1.0)], format="csr")
    assert_array_equal(booster(2, max_iter=10).fit(X, y).predict(X), y)


def test_wrong_codes_and_infinity_are_refused():
    X, y = np.arange(40.0).reshape(20, 2), np.arange(20)
    with pytest.raises(InputError, match="Nominal column 1 holds 5"):
        booster(categorical_features={1: 4}).fit(X, y)
    with pytest.raises(ValueError, match="infinity"):
        booster().fit(X, y).predict([[0, np.inf]])
