"""Counterparts that classify or regress, as their `kind` says: "Classifier" or "Regressor".

Those that take `package` also serve oneDAL, which mirrors scikit-learn's modules.
"""

from functools import partial
from importlib import import_module
from typing import Any

from mlbench.peers.boosting.adapter import SCIKIT_LEARN, counterpart
from mlbench.peers.construction import construct
from mlbench.peers.library import Problem, Unsupported
from mlbench.peers.peer import Counterpart

COMPOSITES = "mlbench.peers.scikit_learn.composites"
_MOST_KD_TREE_COLUMNS = 32  # beyond this a tree cannot win, and even one try of it would be slow


def make(module: str, name: str, problem: Problem, **params: Any) -> Any:
    return construct(getattr(import_module(module), name), params, problem)


def _exact_searches(problem: Problem) -> tuple[str, ...]:
    has_tree = not problem.sparse and problem.columns <= _MOST_KD_TREE_COLUMNS
    return ("brute", "kd_tree") if has_tree else ("brute",)


def _tree_first(problem: Problem) -> tuple[str, ...]:
    return ("kd_tree", "brute")


def _neighbors(package: str, kind: str, algorithm: str, problem: Problem, n_neighbors: int) -> Any:
    if problem.sparse and algorithm != "brute":
        raise Unsupported("scikit-learn's trees of neighbours need dense rows")
    params = {"n_neighbors": n_neighbors, "algorithm": problem.solver or algorithm}
    if problem.sparse and package == "sklearn":
        return make(
            "mlbench.peers.scikit_learn.neighbors", f"SparseNeighbors{kind}", problem, **params
        )
    return make(f"{package}.neighbors", f"KNeighbors{kind}", problem, **params)


def svm_params(problem: Problem, C: float, gamma: Any, tol: float, cache: str, size: float) -> Any:
    if cache == "full":
        # Room for every row of the kernel matrix, which is taken only as rows are computed.
        size = max(size, 8 * problem.rows**2 / 2**20)
    return {"C": C, "gamma": gamma, "tol": tol, "cache_size": size}


def _tree(
    module: str,
    name: str,
    problem: Problem,
    max_features: Any,
    max_depth: int | None,
    min_samples_split: int,
    min_samples_leaf: int,
) -> Any:
    sizes = {"min_samples_split": min_samples_split, "min_samples_leaf": min_samples_leaf}
    return make(module, name, problem, max_features=max_features, max_depth=max_depth, **sizes)


def _forest(
    module: str,
    name: str,
    problem: Problem,
    n_estimators: int,
    max_features: Any,
    max_depth: int | None,
    min_samples_split: int,
    min_samples_leaf: int,
) -> Any:
    sizes = max_depth, min_samples_split, min_samples_leaf
    return _tree(module, name, problem, max_features, *sizes).set_params(n_estimators=n_estimators)


def in_both_packages(package: str, kind: str, *tree_notes: str) -> dict[str, Counterpart]:
    forests = partial(_forest, f"{package}.ensemble")
    return {
        "knn.brute": Counterpart(
            partial(_neighbors, package, kind, "brute"), solvers=_exact_searches
        ),
        "forest.random": Counterpart(partial(forests, f"RandomForest{kind}"), notes=tree_notes),
        "forest.extra": Counterpart(partial(forests, f"ExtraTrees{kind}"), notes=tree_notes),
    }


def in_scikit_learn(kind: str) -> dict[str, Counterpart]:
    searches = partial(_neighbors, "sklearn", kind)
    return in_both_packages("sklearn", kind) | {
        "knn.kd_tree": Counterpart(partial(searches, "kd_tree"), solvers=_tree_first),
        "knn.ball_tree": Counterpart(partial(searches, "ball_tree")),
        "tree.cart": Counterpart(partial(_tree, "sklearn.tree", f"DecisionTree{kind}")),
        **counterpart(SCIKIT_LEARN, kind),
    }
