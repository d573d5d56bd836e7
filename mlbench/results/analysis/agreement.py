"""Check that the variants which promise the same answer gave it."""

import math
from collections import defaultdict
from dataclasses import dataclass

from mlbench.algorithms.registry import ALGORITHMS, OBJECTIVE_TOLERANCE
from mlbench.metrics.registry import METRICS
from mlbench.results import packing
from mlbench.results.record import CaseResult, Sample


@dataclass(frozen=True)
class Agreement:
    """`difference` says which two cases disagree and how, or is None."""

    promise: str
    cases: list[CaseResult]
    difference: str | None


def check_agreement(cases: list[CaseResult]) -> list[Agreement]:
    groups = defaultdict(list)
    for case in cases:
        if case.promise and case.measured and _is_bound(case):
            groups[case.promise, case.group].append(case)
    return [
        Agreement(promise, group, _first_difference(promise, group))
        for (promise, _), group in groups.items()
        if len(group) > 1
    ]


def _is_bound(case: CaseResult) -> bool:
    """A solver that was stopped short has not promised the optimum."""
    return case.promise in ("clusters", "neighbours", "predictions") or case.converged is not False


def _scored(case: CaseResult) -> list[Sample]:
    return [sample for sample in case.samples if sample.fold is not None or not case.folds]


def objective_tolerance(promise: str, case: CaseResult) -> float:
    """As a share of the objective."""
    algorithm = ALGORITHMS.get(case.algorithm)
    if algorithm and algorithm.promise == promise:
        return algorithm.tolerance(case.params)
    return OBJECTIVE_TOLERANCE


def _first_difference(promise: str, group: list[CaseResult]) -> str | None:
    tolerance = objective_tolerance(promise, group[0])
    for at, first in enumerate(group):
        for second in group[at + 1 :]:
            for ours, theirs in zip(_scored(first), _scored(second)):
                if how := _difference(promise, ours, theirs, tolerance):
                    return f"{first.label} and {second.label} {how}"
    return None


def _predict_alike(a: Sample, b: Sample, tolerance: float) -> bool:
    """Within a share of the target's spread in RMSE, and ten times that on each kept row."""
    (truth, ours), (_, theirs) = (packing.unpack_pairs(one.pairs or "") for one in (a, b))
    errors = [one.score_by(METRICS["rmse"]) or 0 for one in (a, b)]
    allowed = tolerance * max(truth.std(), *errors)
    return bool(abs(errors[0] - errors[1]) <= allowed and abs(ours - theirs).max() <= 10 * allowed)


def _difference(promise: str, a: Sample, b: Sample, tolerance: float) -> str | None:
    if promise in ("clusters", "neighbours"):
        return None if a.answer == b.answer else f"found different {promise}"
    if promise == "predictions":
        if (
            a.mistakes
            and b.mistakes
            and (rows := packing.differing_predictions(a.mistakes, b.mistakes))
        ):
            return f"predict differently on {rows:,} of the test rows"
        if a.pairs and b.pairs and not _predict_alike(a, b, tolerance):
            return "predict different quantities"
        if a.answer and b.answer and a.answer != b.answer:
            return "gave different answers"
        if a.objective is None or b.objective is None:
            return None
    if a.objective is None or b.objective is None:
        return "did not both reach a finite objective"
    if math.isclose(a.objective, b.objective, rel_tol=tolerance, abs_tol=1e-12):
        return None
    return f"reached objectives of {a.objective:.6g} and {b.objective:.6g}"
