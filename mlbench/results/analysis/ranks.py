"""Mean ranks over several datasets, whose errors and times are not on one scale.

Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from mlbench.results.analysis.recommendation import at_full_size, comparable_in_time, total_seconds
from mlbench.results.analysis.timing import is_busy
from mlbench.results.record import CaseResult, Result


@dataclass(frozen=True)
class Standing:
    """`case` is the variant on any one dataset. It had figures on `finished` of `datasets`.
    A search among single fits has no rank `by_time`, and on a busy machine none has."""

    case: CaseResult
    by_score: float
    by_time: float | None
    finished: int
    datasets: int


def mean_ranks(result: Result) -> list[list[Standing]]:
    """A list, best first, for each set of variants that ran on the same datasets with the same
    metric. Equal figures share their ranks, and a variant with no figure comes last."""
    variants = defaultdict(list)
    for case in at_full_size(result.rows):
        variants[case.configured_experiment, case.label, case.library].append(case)
    leagues = defaultdict(list)
    for cases in variants.values():
        if len(cases) > 1 and any(case.measured for case in cases):
            # Objectives can be compared only inside an experiment.
            scope = None if cases[0].task_entry.is_supervised else cases[0].series
            leagues[scope, cases[0].metric, *(case.dataset for case in cases)].append(cases)
    weighted = {dataset.name for dataset in result.datasets if dataset.weighted}
    return [_standings(league, weighted) for league in leagues.values() if len(league) > 1]


def _standings(league: list[list[CaseResult]], weighted: set[str]) -> list[Standing]:
    by_score = _mean_ranks(league, lambda case: float(f"{_score(case, weighted):.9g}"))
    timed = {case.key for case in comparable_in_time([cases[0] for cases in league])}
    racing = [cases for cases in league if cases[0].key in timed]
    by_time = {one[0].key: rank for one, rank in zip(racing, _mean_ranks(racing, total_seconds))}
    if any(case.measured and is_busy(case) for cases in racing for case in cases):
        by_time = {}
    standings = [
        Standing(
            cases[0], score, by_time.get(cases[0].key), sum(c.measured for c in cases), len(cases)
        )
        for cases, score in zip(league, by_score)
    ]
    return sorted(standings, key=lambda one: (one.by_score, one.by_time or math.inf))


def _score(case: CaseResult, weighted: set[str]) -> float:
    """Folds differ in size, so their mean error would part equal counts of mistakes."""
    scored = [one for one in case.whole_repeats if one.test_rows]
    if not case.metric_entry.counts_rows or case.dataset in weighted or not scored:
        return case.score or 0
    sizes = [one.test_rows or 0 for one in scored]
    return statistics.fmean([one.loss_by(case.metric_entry) or 0 for one in scored], sizes)


def _mean_ranks(
    league: list[list[CaseResult]], figure: Callable[[CaseResult], float]
) -> list[float]:
    table = [[figure(case) if case.measured else math.inf for case in row] for row in league]
    columns = list(zip(*table))
    return [statistics.fmean(map(_rank, row, columns)) for row in table]


def _rank(value: float, among: tuple[float, ...]) -> float:
    return sum(other < value for other in among) + (among.count(value) + 1) / 2
