"""faiss's counterparts. It takes dense rows only, and works in float32."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from mlbench.peers.library import Outcome, Problem, Unsupported
from mlbench.peers.peer import Counterpart, Peer, averaging, missing_extra
from mlbench.peers.scikit_learn import outcomes


def _estimators(problem: Problem) -> Any:
    if problem.sparse:
        raise Unsupported("faiss needs dense rows")
    import_module("faiss").omp_set_num_threads(problem.threads)
    return import_module("mlbench.peers.faiss.estimators")


def _kmeans(problem: Problem, n_clusters: int, init: Any, max_iter: int) -> Any:
    return _estimators(problem).FaissKMeans(n_clusters, init, max_iter, problem.seed)


def _neighbors(problem: Problem, n_neighbors: int) -> Any:
    return _estimators(problem).FlatNeighbors(n_neighbors)


_COUNTERPARTS = {
    "kmeans.lloyd": Counterpart(_kmeans, outcomes.kmeans),
    "knn.brute": Counterpart(_neighbors),
}
_REGRESSORS = {"knn.brute": averaging(_COUNTERPARTS["knn.brute"])}


class Faiss(Peer):
    name = title = "faiss"
    others, regressors = _COUNTERPARTS, _REGRESSORS

    def missing(self) -> str | None:
        return missing_extra("faiss")

    def version(self) -> str:
        return import_module("faiss").__version__

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        outcome = super().outcome(algorithm, params, model, X, y, weights)
        if X.dtype == "float32":
            return outcome
        return replace(outcome, notes=(*outcome.notes, "rounds the data to float32"))
