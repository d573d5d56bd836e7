"""What to use: the most accurate variant, and the fastest that is nearly as accurate."""

from collections import defaultdict
from dataclasses import dataclass

from mlbench.algorithms.registry import promise_of
from mlbench.experiment.planning.case import Key
from mlbench.results.analysis.accuracy import tied_with_best
from mlbench.results.analysis.ratios import time_ratio
from mlbench.results.analysis.timing import Phase, median_time, quiet_times, why_not_compared
from mlbench.results.record import CaseResult, Result

# Times that were taken once have no interval, and are tied if they are this close.
_SAME_TIME = 1.1
STOPPED = ("timeout", "budget", "memory")


@dataclass(frozen=True)
class Recommendation:
    """`tied` cannot be told from `best` in score, nor `as_fast` from `fastest` in time.
    `unfinished` ran out of time or memory in every library, and might have been better. There
    is no `fastest` if the times of those that could be cannot be compared."""

    best: CaseResult
    tied: list[CaseResult]
    fastest: CaseResult | None
    as_fast: list[CaseResult]
    unfinished: list[CaseResult]
    why_no_fastest: str


def total_seconds(case: CaseResult) -> float:
    return median_time(case, "total") or 0


def at_full_size(cases: list[CaseResult]) -> list[CaseResult]:
    """Of a sweep, only the most rows that were measured, and then the most threads."""

    def series(case: CaseResult) -> tuple[str, str]:
        return case.configured_experiment, case.dataset

    def size(case: CaseResult) -> tuple[int, int]:
        return case.rows or 0, case.threads or 0

    largest = {series(case): size(case) for case in sorted(cases, key=size) if case.measured}
    return [case for case in cases if size(case) == largest.get(series(case), size(case))]


def contests(result: Result) -> list[list[CaseResult]]:
    """The sets of cases whose scores measure the same thing on the same rows."""
    groups = defaultdict(list)
    for case in at_full_size(result.rows):
        if case.task_entry.is_supervised:
            groups[repr((case.dataset, case.rows, case.metric))].append(case)
        elif promise_of(case.algorithm) == "clusters":
            problem = case.dataset, case.rows, case.scale, case.params.get("n_clusters")
            groups[repr(problem)].append(case)
    return list(groups.values())


def scored(cases: list[CaseResult]) -> list[CaseResult]:
    return [case for case in cases if case.measured and case.score is not None]


def comparable_in_time(cases: list[CaseResult]) -> list[CaseResult]:
    """The single fits or, if there are none, the searches."""
    return [case for case in cases if not case.grid] or cases


def recommend(result: Result) -> list[Recommendation]:
    """One for each contest on held-out rows or, if there is none, for a lone contest."""
    tied = tied_with_best(result)
    contested = [cases for cases in contests(result) if len(scored(cases)) > 1]
    supervised = [cases for cases in contested if cases[0].task_entry.is_supervised]
    chosen = contested if len(contested) == 1 else supervised
    return [_choose(cases, tied, result.config.margin) for cases in chosen]


def _choose(cases: list[CaseResult], tied: set[Key], margin: float) -> Recommendation:
    # The same answer, summed in another order, is no better.
    ranked = sorted(
        scored(cases),
        key=lambda case: (_rounded(case), bool(case.grid), case.elsewhere, total_seconds(case)),
    )
    best, lowest = ranked[0], _rounded(ranked[0])
    limit = lowest + (margin + 1e-12) * (abs(lowest) if best.metric_entry.is_relative else 1)
    near = comparable_in_time([one for one in ranked if _rounded(one) <= limit])
    fastest, *slower = sorted(near, key=total_seconds)
    finished = {case.key[:2] for case in ranked}
    unknown = why_not_compared(near)
    return Recommendation(
        best,
        [case for case in ranked[1:] if case.key in tied or _rounded(case) == lowest],
        None if unknown else fastest,
        [case for case in slower if not unknown and is_as_fast(case, fastest, "total")],
        [case for case in cases if case.status in STOPPED and case.key[:2] not in finished],
        unknown,
    )


def _rounded(case: CaseResult) -> float:
    return float(f"{case.score:.9g}")


def is_as_fast(slower: CaseResult, faster: CaseResult, phase: Phase) -> bool:
    ratio = time_ratio(quiet_times(slower, phase), quiet_times(faster, phase))
    return ratio.interval[0] <= 1 if ratio.interval else ratio.value <= _SAME_TIME
