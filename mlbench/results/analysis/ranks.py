"""Mean ranks over several datasets, whose errors and times are not on one scale.

Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlbench.results.analysis.recommendation import at_full_size, comparable_in_time, total_seconds
from mlbench.results.analysis.timing import why_not_compared
from mlbench.results.record import CaseResult, Result

League = list[list[CaseResult]]  # each variant's case on each dataset


@dataclass(frozen=True)
class Standing:
    """A search among single fits has no rank `by_time`, nor have times that are not compared."""

    cases: list[CaseResult]
    by_score: float
    by_time: float | None


def leagues(result: Result) -> list[League]:
    """Each set of variants that ran on the same datasets with the same metric."""
    variants = defaultdict(list)
    for case in at_full_size(result.rows):
        variants[case.configured_experiment, case.label, case.library].append(case)
    found = defaultdict(list)
    for cases in variants.values():
        if len(cases) > 1 and any(case.measured for case in cases):
            # Objectives can be compared only inside an experiment.
            scope = None if cases[0].task_entry.is_supervised else cases[0].series
            found[scope, cases[0].metric, *(case.dataset for case in cases)].append(cases)
    return list(found.values())


def losses(league: League, result: Result) -> np.ndarray:
    """Shape (variants, datasets). The same answer, summed in another order, is no better."""
    weighted = {dataset.name for dataset in result.datasets if dataset.weighted}
    return _figures(league, lambda case: float(f"{_score(case, weighted):.9g}"))


def standings(league: League, result: Result) -> list[Standing]:
    """Equal figures share their ranks, and a variant with no figure comes last."""
    timed = {case.key for case in comparable_in_time([cases[0] for cases in league])}
    racing = [cases for cases in league if cases[0].key in timed]
    by_time = dict(zip((one[0].key for one in racing), mean_ranks(_figures(racing, total_seconds))))
    if any(map(why_not_compared, zip(*racing))):
        by_time = {}
    return [
        Standing(cases, rank, by_time.get(cases[0].key))
        for cases, rank in zip(league, mean_ranks(losses(league, result)))
    ]


def mean_ranks(figures: np.ndarray) -> list[float]:
    """Of each row, when every column is ranked with its lowest first."""
    from scipy.stats import rankdata  # slow to import

    return rankdata(figures, axis=0).mean(axis=1).tolist()


def _figures(league: League, figure: Callable[[CaseResult], float]) -> np.ndarray:
    return np.array([[figure(c) if c.measured else math.inf for c in row] for row in league])


def _score(case: CaseResult, weighted: set[str]) -> float:
    """Folds differ in size, so their mean error would part equal counts of mistakes."""
    scored = [one for one in case.whole_repeats if one.test_rows]
    if not case.metric_entry.counts_rows or case.dataset in weighted or not scored:
        return case.score or 0
    sizes = [one.test_rows or 0 for one in scored]
    return statistics.fmean([one.loss_by(case.metric_entry) or 0 for one in scored], sizes)
