"""Which cases get a trace or a map of their regions, once every timed sample has been taken."""

import statistics
from collections.abc import Iterator

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.peers.registry import find_library
from mlbench.results.record import CaseResult, DatasetRecord
from mlbench.runner.protocol import Step
from mlbench.runner.schedule import Entered, Execute

# Unless the config asks for every trace, only fits as quick as this are traced.
QUICK_SECONDS = 1


def take_diagnostics(
    cases: list[CaseResult], datasets: list[DatasetRecord], trace: bool | None, execute: Execute
) -> Iterator[Entered]:
    """One that fails leaves its case as it was."""
    flat = {dataset.name for dataset in datasets if dataset.scatter}
    for case in cases:
        if case.setting is not None or not case.measured:
            continue
        first = case.samples[0]
        step = Step(fold=0 if case.folds else None, setting=first.setting, tuned=first.tuned)
        if case.dataset in flat and case.regions is None:
            reply = execute(case, step.model_copy(update={"diagnostic": "regions"}))
            case.regions = reply.regions
            yield case, reply
        if case.trace is None and _is_traced(case, trace):
            reply = execute(case, step.model_copy(update={"diagnostic": "trace"}))
            case.trace = reply.trace
            yield case, reply


def _is_traced(case: CaseResult, wanted: bool | None) -> bool:
    if not (find_library(case.library).is_traceable and ALGORITHMS[case.algorithm].traced):
        return False
    if case.objective is None or case.warm_start or case.grid or case.tune:
        return False
    return statistics.median(case.fit_seconds) <= QUICK_SECONDS if wanted is None else wanted
