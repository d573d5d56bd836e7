"""Peers are posed mlbench's problem, so they reach its optimum."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.peers.library import Unsupported
from mlbench.peers.registry import LIBRARY_NAMES, find_library
from tests.peers.running import run

PEERS = [name for name in LIBRARY_NAMES if name != "mlbench"]
TIGHT = {
    "logistic.lbfgs": {"alpha": 0.01, "tol": 1e-6},
    "logistic.newton": {"alpha": 0.01, "tol": 1e-6},
    "svm.newton": {"C": 0.5, "tol": 1e-6},
    "logistic.dcd": {"C": 0.5, "tol": 1e-4},
    "svm.linear": {"C": 0.5, "tol": 1e-5, "max_iter": 100_000},
    "svm.smo": {"C": 2},
}


def offering(*algorithms, but=()):
    pairs = [(name, algorithm) for algorithm in algorithms for name in PEERS if name not in but]
    return [pair for pair in pairs if find_library(pair[0]).offers(pair[1], {})]


def variant(digits, kind):
    X, y = digits[:2]
    weights = np.random.default_rng(1).uniform(0.5, 3, len(y)) if kind == "weighted" else None
    X = sparse.csr_array(X) if kind == "sparse" else X
    return X, y % 2 if kind == "two classes" else y, weights


@pytest.mark.parametrize("kind", ["plain", "two classes", "weighted", "sparse"])
@pytest.mark.parametrize(
    ("name", "algorithm"), [*offering(*TIGHT, but=["weka"]), ("weka", "svm.smo")]
)
def test_solvers_reach_our_optimum(name, algorithm, kind, digits):
    data = variant(digits, kind)
    _, ours = run("mlbench", algorithm, TIGHT[algorithm], *data)
    _, theirs = run(name, algorithm, TIGHT[algorithm], *data, threads=2)
    assert theirs.objective == pytest.approx(ours.objective, rel=1e-4)
    assert theirs.converged is True


@pytest.mark.parametrize("weighted", [False, True])
def test_two_class_sgd_approaches_the_softmax_optimum(weighted, digits):
    X, y, _ = variant(digits, "two classes")
    weights = np.random.default_rng(1).uniform(1, 3, len(y)) if weighted else None
    _, best = run("sklearn", "logistic.lbfgs", {"alpha": 0.1}, X, y, weights)
    _, sgd = run("sklearn", "logistic.sgd", {"alpha": 0.1, "max_iter": 2000}, X, y, weights)
    assert sgd.objective == pytest.approx(best.objective, rel=5e-3)
    assert sgd.notes == ()


@pytest.mark.parametrize(
    ("name", "algorithm"), offering("kmeans.lloyd", "kmeans.elkan", but=["weka"])
)
def test_kmeans_from_shared_centres_ends_where_ours_does(name, algorithm, digits):
    X, y = digits[:2]
    params = {"n_clusters": 7, "init": X[:7]}
    our_model, ours = run("mlbench", algorithm, params, X, y)
    model, theirs = run(name, algorithm, params, X, y)
    assert_array_equal(model.labels_, our_model.labels_)
    assert theirs.objective == pytest.approx(ours.objective, rel=1e-6)
    assert theirs.converged is True


@pytest.mark.parametrize(
    ("name", "algorithm"), offering("knn.brute", "knn.kd_tree", "knn.ball_tree", "knn.cover_tree")
)
def test_neighbours_are_ours(name, algorithm, digits):
    X, _, queries, _ = digits
    X, queries = X * np.arange(64), queries * np.arange(64)  # normalising would change the answer
    rows = np.arange(len(X)) % 150
    ours, _ = run("mlbench", "knn.brute", {}, X, rows)
    theirs, _ = run(name, algorithm, {}, X, rows)
    assert_array_equal(theirs.predict(queries), ours.predict(queries))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "algorithm"),
    offering("kmeans.lloyd", "logistic.lbfgs", "logistic.dcd", "svm.linear", "svm.rks"),
)
def test_the_iteration_cap_is_noticed(name, algorithm, digits):
    assert run(name, algorithm, {"max_iter": 2}, *digits[:2])[1].converged is False


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("name", "algorithm"), offering(*(n for n, a in ALGORITHMS.items() if a.task == "classify"))
)
def test_every_counterpart_learns_with_our_defaults(name, algorithm, layout, digits):
    X, y, queries, truth = digits
    names = np.array(["zero", "one", "two", "three"])
    try:
        model, _ = run(name, algorithm, {}, layout(X.astype(np.float32)), names[y])
    except Unsupported as reason:
        assert layout is sparse.csr_array and "dense" in str(reason)  # noqa: PT017, PT018
    else:
        assert np.mean(model.predict(layout(queries.astype(np.float32))) == names[truth]) > 0.75


@pytest.mark.parametrize(
    ("name", "algorithm", "note"),
    [
        ("sklearn", "tree.c45", "CART"),
        ("sklearn", "logistic.sgd", "one-vs-all"),
        ("weka", "kmeans.lloyd", "other centres"),
        ("weka", "logistic.lbfgs", "standardised"),
        ("faiss", "knn.brute", "float32"),
    ],
)
def test_a_different_problem_is_noted(name, algorithm, note, digits):
    assert note in " ".join(run(name, algorithm, {}, *digits[:2])[1].notes)
