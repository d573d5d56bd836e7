import numpy as np
import pytest
from scipy import sparse

from mlbench.peers.library import Unsupported
from tests.algorithms.trees.boost.problems import NOMINAL, table
from tests.peers.running import run

PEERS = ["lightgbm", "xgboost", "catboost", "sklearn"]
EQUAL = {"max_iter": 30, "max_leaf_nodes": 8, "early_stopping": False}


def boost(name, params, X, y, weights=None, classes=0, nominal=NOMINAL):
    task = "classify" if classes else "regress"
    return run(name, "boost.histogram", params, X, y, weights, task, nominal=(*nominal.items(),))


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_equal_settings_reach_about_our_objective(name, classes):
    (X, y), weights = table(2000, classes), 50.0 + np.arange(2000) % 50
    params = EQUAL | {"l2_regularization": 20}
    ours, theirs = (boost(one, params, X, y, weights, classes)[1] for one in ("mlbench", name))
    assert theirs.work["iterations"] == ours.work["iterations"] == 30
    is_close = name == "lightgbm" or (name != "catboost" and classes < 3)
    assert theirs.objective == pytest.approx(ours.objective, rel=0.03 if is_close else 0.5)
    assert is_close or theirs.notes


@pytest.mark.parametrize("name", PEERS)
def test_nominal_columns_are_passed_as_nominal(name):
    """One cut tells the odd levels from the even ones, which no threshold does."""
    X = np.column_stack([np.arange(3000) % 20, np.full(3000, np.nan)])
    y = X[:, 0].astype(int) % 2
    params = EQUAL | {"max_iter": 1, "max_leaf_nodes": 2, "learning_rate": 1}
    model, _ = boost(name, params, X, y, classes=2, nominal={0: 21})
    assert (model.predict(X) == y).all()
    assert np.isfinite(model.predict_proba(np.array([[20, 1], [np.nan, 1]]))).all()


@pytest.mark.parametrize("name", PEERS)
def test_auto_leaves_a_library_its_own_defaults(name):
    model, outcome = boost(name, {}, *table(60), nominal={})
    assert outcome.work["iterations"] == (1000 if name == "catboost" else 100)
    assert outcome.notes == ("its own defaults stand for `auto`",)
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("name", PEERS[:3])
def test_sparse_flags_stay_sparse(name):
    X = sparse.csr_array(np.random.default_rng(0).random((400, 30)) < 0.3, dtype=float)
    y = X[:, [3]].toarray().ravel().astype(int)
    model, _ = boost(name, EQUAL, X, y, classes=2, nominal=dict.fromkeys(range(30), 2))
    assert (model.predict(X) == y).all()


def test_scikit_learn_gets_no_more_levels_than_it_takes():
    X = np.arange(3000.0)[:, None] % 300
    before = X.copy()
    _, outcome = boost("sklearn", EQUAL, X, X[:, 0] % 2, nominal={0: 300})
    assert outcome.notes == ("merges a nominal column's rarest values, to leave 255",)
    assert (before == X).all()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lightgbm", {"early_stopping": True}),
        ("xgboost", {"random_thresholds": 4}),
        ("sklearn", {"subsample": 0.5}),
    ],
)
def test_a_setting_that_a_library_lacks_skips_it(name, params):
    with pytest.raises(Unsupported, match=next(iter(params))):
        boost(name, params, *table(60))
