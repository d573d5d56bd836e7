"""Which cases get a trace or a map of their regions, once every timed sample has been taken."""

import statistics
from collections.abc import Callable, Iterator

from mlbench.results.record import CaseResult, Result
from mlbench.runner.protocol import Reply, Step

# Unless the config asks for every trace, only fits as quick as this are traced.
QUICK_SECONDS = 1

_ITERATIVE = ("kmeans.", "logistic.lbfgs", "logistic.dcd", "logistic.sgd", "svm.linear")
# Weka's driver keeps its own clock, and starting Java for each point would take too long.
_UNTRACED_LIBRARIES = ("weka", "import")


def take_diagnostics(
    result: Result, execute: Callable[[CaseResult, Step], Reply]
) -> Iterator[Reply]:
    """An extra that fails leaves its case as it was."""
    flat = {dataset.name for dataset in result.datasets if dataset.scatter}
    for case in result.rows:
        if not case.measured:
            continue
        step = Step(fold=0 if case.folds else None, setting=case.samples[0].setting)
        if case.dataset in flat and case.regions is None:
            reply = execute(case, step.model_copy(update={"extra": "regions"}))
            case.regions = reply.regions
            yield reply
        if case.trace is None and _is_traced(case, result.config.trace):
            reply = execute(case, step.model_copy(update={"extra": "trace"}))
            case.trace = reply.trace
            yield reply


def _is_traced(case: CaseResult, wanted: bool | None) -> bool:
    if not case.algorithm.startswith(_ITERATIVE) or case.library in _UNTRACED_LIBRARIES:
        return False
    if case.objective is None or case.warm_start or case.grid:
        return False
    return statistics.median(case.fit_seconds) <= QUICK_SECONDS if wanted is None else wanted
