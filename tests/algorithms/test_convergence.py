"""A fit that stops short says so, in `converged_` and in a warning at the caller's line."""

import warnings

import pytest
from sklearn.exceptions import ConvergenceWarning

from mlbench import create
from tests.algorithms.linear.logistic.problems import problem

SOLVERS = ["logistic.lbfgs", "logistic.dcd", "svm.linear", "svm.rks", "kmeans.lloyd"]
COMPOSITES = ["calibrate.platt", "stack.batch", "stack.average"]


def build(name, max_iter):
    if name in SOLVERS:
        seed = {} if name == "logistic.lbfgs" else {"random_state": 0}
        return create(name, max_iter=max_iter, **seed)
    part = build("svm.linear", max_iter)
    parts = {"estimator": part} if name == "calibrate.platt" else {"estimators": [("svm", part)]}
    return create(name, random_state=0, **parts)


@pytest.mark.parametrize("name", SOLVERS + COMPOSITES)
def test_only_a_capped_fit_warns(name):
    X, y, _ = problem("short")
    with pytest.warns(ConvergenceWarning) as caught:
        assert not build(name, max_iter=1).fit(X, y).converged_
    assert caught[-1].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert build(name, max_iter=1000).fit(X, y).converged_
