"""Random labels and more columns than rows: a warm fold can only score by remembering."""

import numpy as np
import pytest

from mlbench import create

ROWS, COLUMNS, FOLDS = 300, 330, 25
X = np.random.default_rng(0).normal(size=(ROWS, COLUMNS)) / np.sqrt(np.arange(1, COLUMNS + 1))
y = np.arange(ROWS) % 2
DUAL_DESCENT = {"C": 1000, "random_state": 0, "max_iter": 10_000}
SOLVERS = {
    "logistic.lbfgs": {},
    "logistic.dcd": DUAL_DESCENT,
    "svm.linear": DUAL_DESCENT,
    "svm.smo": {"C": 1000, "gamma": 0.008},
}


def held_out_error(name, tol, whole=None):
    mistakes = 0
    for fold in range(FOLDS):
        held = np.arange(ROWS) // 2 % FOLDS == fold
        start = whole.warm_state(np.flatnonzero(~held)) if whole else None
        model = create(name, tol=tol, **SOLVERS[name]).fit(X[~held], y[~held], start=start)
        mistakes += (model.predict(X[held]) != y[held]).sum()
    return mistakes / ROWS


@pytest.mark.parametrize("name", SOLVERS)
def test_the_tight_stop_does_not_leak_and_a_loose_one_does(name):
    tight = create(name).leak_free_tol
    whole = create(name, tol=tight, **SOLVERS[name]).fit(X, y)
    cold = held_out_error(name, tight)
    assert cold == pytest.approx(0.5, abs=0.06)
    assert held_out_error(name, tight, whole) == cold
    # Primal weights still fit the held-out rows. Dual ones, with those rows' share taken out, keep
    # the other rows' compensation for it, which points the wrong way.
    loose = held_out_error(name, 1000, whole)
    assert loose < cold - 0.2 if name == "logistic.lbfgs" else loose > cold + 0.04


REGRESSORS = {
    "linear.ridge": {"alpha": 1e-4},
    "linear.elastic_net": {"alpha": 1e-3},
    "svm.smo": {"C": 100, "gamma": 0.05},
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_warm_regressor_forgets_its_held_out_rows(name):
    rows = np.random.default_rng(0).normal(size=(ROWS, 900)) * (np.arange(900) % 7 == 0)
    rows = np.random.default_rng(1).permuted(rows, axis=1)
    settings = REGRESSORS[name] | {"tol": create(name, "regress").leak_free_tol}
    start = create(name, "regress", **settings).fit(rows, y).warm_state(np.arange(10, ROWS))
    cold, warm = (
        create(name, "regress", **settings).fit(rows[10:], y[10:], start=one)
        for one in (None, start)
    )
    assert warm.converged_
    assert np.abs(warm.predict(rows[:10]) - cold.predict(rows[:10])).max() < 1e-3
