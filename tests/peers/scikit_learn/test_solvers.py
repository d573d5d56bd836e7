"""Each solver that a peer may choose gives the answer of the algorithm's own."""

import pytest
from numpy.testing import assert_array_equal

from mlbench.peers.library import Problem
from mlbench.peers.registry import find_library
from tests.peers.running import installed, problem_of, run


@pytest.mark.parametrize(
    ("algorithm", "solver"),
    [
        ("logistic.dcd", "primal"),
        ("logistic.lbfgs", "newton-cg"),
        ("logistic.lbfgs", "newton-cholesky"),
    ],
)
def test_another_solver_reaches_the_same_objective(algorithm, solver, digits):
    X, y = digits[:2]
    params = {"alpha": 0.01} if algorithm == "logistic.lbfgs" else {}
    assert solver in installed("sklearn").solvers(algorithm, problem_of(X, y))
    _, own = run("sklearn", algorithm, params, X, y)
    _, other = run("sklearn", algorithm, params, X, y, solver=solver)
    assert other.objective == pytest.approx(own.objective, rel=1e-3)
    assert other.work != own.work


@pytest.mark.parametrize(
    ("name", "algorithm", "solver"),
    [
        ("sklearn", "knn.brute", "kd_tree"),
        ("onedal", "knn.brute", "kd_tree"),
        ("sklearn", "kmeans.lloyd", "elkan"),
    ],
)
def test_another_exact_method_predicts_the_same(name, algorithm, solver, digits):
    X, y, queries = digits[0][:, 16:48], digits[1], digits[2][:, 16:48]
    params = {"n_clusters": 5, "init": X[:5]} if algorithm == "kmeans.lloyd" else {}
    assert solver in installed(name).solvers(algorithm, problem_of(X, y))
    own, _ = run(name, algorithm, params, X, y)
    other, _ = run(name, algorithm, params, X, y, solver=solver)
    assert other.algorithm == solver
    assert_array_equal(other.predict(queries), own.predict(queries))


def test_no_hessian_or_tree_is_tried_on_wide_rows():
    sklearn, mnist = find_library("sklearn"), Problem(60_000, 784, 10, 60_000.0)
    assert sklearn.solvers("logistic.lbfgs", mnist) == ("lbfgs", "newton-cg")
    assert sklearn.solvers("knn.brute", mnist) == ("brute",)
