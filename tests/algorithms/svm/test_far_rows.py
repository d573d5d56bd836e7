"""One column is 0 or huge, like a missing timestamp, and the others say what the class is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlbench import create

pytestmark = [
    pytest.mark.parametrize("dtype", [np.float32, np.float64]),
    pytest.mark.parametrize("padding", [0, 100], ids=["dense", "sparse"]),
]


def problem(far, padding, dtype, rows=700):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    X = np.column_stack([rng.normal(size=(rows, 4)) + 1.5 * y[:, None], rng.integers(2, size=rows)])
    X[:, -1] *= far
    return np.pad(X, [(0, 0), (0, padding)]).astype(dtype), y


def scores(model, far, padding, dtype):
    X, y = problem(far, padding, dtype)
    assert model.fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.85
    return model.decision_function(X[500:])


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *(("svm.smo", {"cache": cache}) for cache in ("full", "rows", "none")),
        ("svm.sgd", {"random_state": 0, "max_iter": 1}),
        ("logistic.kernel_sgd", {"random_state": 0, "max_iter": 1}),
    ],
)
def test_the_gap_between_groups_that_are_apart_changes_nothing(name, params, padding, dtype):
    model = create(name, gamma=0.25, **params)
    near = scores(model, 20, padding, dtype)
    for far in (1e5, 1.7e9, 1e30):
        assert_allclose(scores(model, far, padding, dtype), near, atol=5e-3)


def test_merged_vectors_stay_in_their_group(padding, dtype):
    X, y = problem(1.7e9, padding, dtype)
    X[::50, 4] = 1e6 * np.arange(1, 15)  # rows with no partner to merge with
    model = create("svm.sgd", gamma=0.25, budget=30, random_state=0).fit(X[:500], y[:500])
    assert model.score(X[500:], y[500:]) > 0.85
    assert np.isin(model._descent.expansion()[0][:, 4], X[:, 4]).all()
