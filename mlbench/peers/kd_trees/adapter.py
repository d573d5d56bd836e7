"""Two libraries that offer only a k-d tree. The vote or the mean is added here."""

from importlib import import_module, metadata
from typing import Any

from mlbench.peers.library import Problem, Unsupported
from mlbench.peers.peer import Counterpart, Peer, averaging, missing_extra


def _estimators(problem: Problem) -> Any:
    if problem.sparse:
        raise Unsupported("its k-d tree needs dense rows")
    return import_module("mlbench.peers.kd_trees.estimators")


def _scipy(problem: Problem, n_neighbors: int) -> Any:
    return _estimators(problem).ScipyNeighbors(n_neighbors, problem.threads)


def _pykdtree(problem: Problem, n_neighbors: int) -> Any:
    if problem.columns > 127:
        raise Unsupported("pykdtree takes at most 127 columns")
    return _estimators(problem).PykdtreeNeighbors(n_neighbors)


_SCIPY = {"knn.kd_tree": Counterpart(_scipy)}
_PYKDTREE = {"knn.kd_tree": Counterpart(_pykdtree)}


class Scipy(Peer):
    name, title = "scipy", "SciPy"
    others, regressors = _SCIPY, {name: averaging(one) for name, one in _SCIPY.items()}

    def version(self) -> str:
        return metadata.version("scipy")


class Pykdtree(Peer):
    name = title = "pykdtree"
    others, regressors = _PYKDTREE, {name: averaging(one) for name, one in _PYKDTREE.items()}

    def missing(self) -> str | None:
        return missing_extra("pykdtree")

    def version(self) -> str:
        return metadata.version("pykdtree")
