"""Every peer's regressor solves our problem."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.peers.library import Unsupported
from mlbench.peers.registry import LIBRARY_NAMES, find_library
from tests.peers.running import run

PAIRS = [
    (library, name)
    for library in LIBRARY_NAMES[1:]
    for name, algorithm in ALGORITHMS.items()
    if "regress" in algorithm.classes and find_library(library, "regress").offers(name, {})
    if name != "boost.histogram"  # each library has its own defaults: see test_boosting.py
]
PARAMS = {
    "linear.ridge": {"alpha": 0.05},
    "linear.elastic_net": {"alpha": 0.05},
    "tree.cart": {"min_samples_leaf": 20},
    "svm.smo": {"C": 3, "epsilon": 0.5},
    "svm.rks": {"C": 3, "n_components": 100},
}


@pytest.mark.parametrize("kind", ["dense", "sparse", "weighted"])
@pytest.mark.parametrize(("library", "name"), PAIRS)
def test_it_reaches_our_objective_or_our_error(library, name, kind):
    X, y = make_friedman1(1300, n_features=5, random_state=0)
    X = sparse.csr_array(X) if kind == "sparse" else X
    weights = np.arange(300) % 3.0 if kind == "weighted" else None
    if kind == "weighted" and name.startswith("knn"):
        pytest.skip("no peer's neighbours take weights")
    try:
        (ours, our), (theirs, their) = (
            run(one, name, PARAMS.get(name, {}), X[:300], y[:300], weights, task="regress")
            for one in ("mlbench", library)
        )
    except Unsupported as why:
        pytest.skip(str(why))
    errors = [np.std(model.predict(X[300:]) - y[300:]) for model in (ours, theirs)]
    is_random = name.startswith(("forest", "stack"))
    assert errors[0] <= errors[1] * (1.05 if is_random else 1.002)
    assert errors[1] <= errors[0] * (1.2 if is_random else 1.002)
    assert (our.objective is None) == (their.objective is None)
    assert (our.objective or 0) == pytest.approx(their.objective or 0, rel=2e-3)
