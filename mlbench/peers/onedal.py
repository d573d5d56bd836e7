"""oneDAL, through the classes of scikit-learn-intelex. scikit-learn itself is never patched."""

import logging
from dataclasses import replace
from functools import partial
from importlib import import_module, metadata
from typing import Any

from mlbench.peers.library import Outcome, Problem, Unsupported
from mlbench.peers.peer import Counterpart, Peer, missing_extra
from mlbench.peers.scikit_learn import adapter, outcomes, regressors
from mlbench.peers.scikit_learn.either_task import in_both_packages


class _Fallbacks(logging.Handler):
    """Hears when a call is handed back to scikit-learn, which oneDAL tells only its log."""

    heard = False

    def listen(self) -> None:
        import_module("sklearnex")  # first, because it sets up the logger
        logger = logging.getLogger("sklearnex")
        logger.handlers, logger.propagate = [self], False
        logger.setLevel(logging.INFO)
        self.heard = False

    def emit(self, record: logging.LogRecord) -> None:
        self.heard |= "fallback to original" in record.getMessage()


_fallbacks = _Fallbacks()


def _kmeans(problem: Problem, n_clusters: int, init: Any, max_iter: int) -> Any:
    if problem.weighted:
        raise Unsupported("oneDAL's k-means takes no row weights")
    return adapter.kmeans("sklearnex", "lloyd", problem, n_clusters, init, max_iter)


def has_logistic_regression() -> bool:
    year, release = metadata.version("scikit-learn-intelex").split(".")[:2]
    return (int(year), int(release)) >= (2026, 4)


def _lbfgs(problem: Problem, alpha: float, max_iter: int, tol: float) -> Any:
    if not has_logistic_regression():
        advice = "Upgrade scikit-learn-intelex to 2026.4"
        raise Unsupported(f"this oneDAL's logistic regression fails on scikit-learn 1.10. {advice}")
    # It applies `tol` to the gradient of the summed loss, not the mean, unless it falls back.
    falls_back = problem.sparse or problem.weighted
    return adapter.lbfgs(
        "sklearnex", problem, alpha, max_iter, tol * (1 if falls_back else problem.rows)
    )


_BINS = "splits on at most 256 bins a column"
_COUNTERPARTS = {
    **in_both_packages("sklearnex", "Classifier", _BINS),
    "kmeans.lloyd": Counterpart(_kmeans, outcomes.kmeans),
    "logistic.lbfgs": Counterpart(_lbfgs, outcomes.lbfgs),
    "svm.smo": Counterpart(partial(adapter.smo, "sklearnex"), outcomes.smo),
}
_REGRESSORS = {
    **in_both_packages("sklearnex", "Regressor", _BINS),
    "linear.ridge": Counterpart(partial(regressors.ridge, "sklearnex"), regressors.describe_ridge),
    "svm.smo": Counterpart(partial(regressors.svr, "sklearnex"), regressors.describe_svr),
}


class OneDal(Peer):
    name, title = "onedal", "oneDAL"
    others, regressors = _COUNTERPARTS, _REGRESSORS

    def missing(self) -> str | None:
        return missing_extra("sklearnex")

    def version(self) -> str:
        return metadata.version("scikit-learn-intelex")

    def offers(self, algorithm: str, params: dict[str, Any]) -> bool:
        return super().offers(algorithm, params) and params.get("cache") != "none"

    def create(self, algorithm: str, params: dict[str, Any], problem: Problem) -> Any:
        _fallbacks.listen()
        return super().create(algorithm, params, problem).set_params(n_jobs=problem.threads)

    def outcome(
        self, algorithm: str, params: dict[str, Any], model: Any, X: Any, y: Any, weights: Any
    ) -> Outcome:
        fell_back = _fallbacks.heard
        outcome = super().outcome(algorithm, params, model, X, y, weights)
        return replace(outcome, notes=("fell back to scikit-learn",)) if fell_back else outcome
