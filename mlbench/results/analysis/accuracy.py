"""How sure an error is, and which errors cannot be told from the best.

Folds share most of their training rows, so their errors vary less than independent ones would.
Nadeau and Bengio, "Inference for the generalization error", Machine Learning 52, 2003, correct the
variance for that. On a single test set, McNemar's exact test counts the rows that only one of two
models gets wrong. Other metrics are no count of rows, so they get a paired jackknife.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable

from scipy.special import bdtr, betaincinv, stdtr, stdtrit

from mlbench.experiment.planning.case import Key
from mlbench.results import packing
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.record import CaseResult, Result, Sample


def _folds(case: CaseResult) -> dict[tuple[int, int | None], Sample]:
    return {(one.repeat, one.fold): one for one in case.whole_repeats if one.test_rows}


def _losses(case: CaseResult) -> dict[tuple[int, int | None], float]:
    return {fold: one.loss_by(case.metric_entry) or 0 for fold, one in _folds(case).items()}


def _p_value(gap: float, spread: float, count: int) -> float:
    return float(2 * stdtr(count - 1, -abs(gap) / spread) if spread else gap == 0)


def _standard_error(values: list[float], samples: list[Sample]) -> float:
    overlap = sum(one.test_rows or 0 for one in samples) / sum(one.train_rows for one in samples)
    return math.sqrt((1 / len(values) + overlap) * statistics.variance(values))


def margin(case: CaseResult) -> float | None:
    """Half the width of the interval round a cross-validated score."""
    if not (case.folds and case.measured) or case.setting is not None:
        return None
    samples = list(_folds(case).values())
    spread = _standard_error(list(_losses(case).values()), samples)
    return float(stdtrit(len(samples) - 1, (1 + CONFIDENCE) / 2) * spread)


def deviation(case: CaseResult) -> float | None:
    """The standard deviation of a cross-validated score over its folds."""
    return statistics.stdev(_losses(case).values()) if case.folds and case.measured else None


def score_interval(case: CaseResult, result: Result) -> tuple[float, float] | None:
    """From the folds, from the jackknife or, for a count of mistakes, Clopper and Pearson's."""
    score, first, tail = case.shown_score or 0, case.samples[0], (1 - CONFIDENCE) / 2
    test = paired_test(case, result)
    if test is mcnemar_test and first.test_rows:
        wrong = round(score * first.test_rows)
        right = first.test_rows - wrong
        low = betaincinv(wrong, right + 1, tail) if wrong else 0
        return float(low), float(betaincinv(wrong + 1, right, 1 - tail) if right else 1)
    half = margin(case)
    if test is jackknife_test and first.jackknife:
        half = _jackknife_error(first.jackknife) * stdtrit(len(first.jackknife) - 1, 1 - tail)
    lowest, highest = case.metric_entry.bounds
    return None if half is None else (max(score - half, lowest), min(score + half, highest))


def _jackknife_error(values: list[float]) -> float:
    return math.sqrt((len(values) - 1) * statistics.pvariance(values))


def corrected_t_test(first: CaseResult, second: CaseResult) -> float:
    """The two-sided p-value, on the folds that both ran."""
    ours, theirs, samples = _losses(first), _losses(second), _folds(first)
    gaps = {fold: ours[fold] - theirs[fold] for fold in ours if fold in theirs}
    spread = _standard_error(list(gaps.values()), [samples[fold] for fold in gaps])
    return _p_value(statistics.fmean(gaps.values()), spread, len(gaps))


def mcnemar_test(first: CaseResult, second: CaseResult) -> float:
    ours, theirs = (
        packing.unpack_mistakes(case.samples[0].mistakes or "") != 0 for case in (first, second)
    )
    alone = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    return min(1.0, float(2 * bdtr(min(alone), sum(alone), 0.5)))


def jackknife_test(first: CaseResult, second: CaseResult) -> float:
    ours, theirs = (case.samples[0].jackknife or [] for case in (first, second))
    gaps = [a - b for a, b in zip(ours, theirs)]
    return _p_value((first.score or 0) - (second.score or 0), _jackknife_error(gaps), len(gaps))


Test = Callable[[CaseResult, CaseResult], float]
TEST_NAMES: dict[Test | None, str] = {
    corrected_t_test: "corrected t-test",
    mcnemar_test: "McNemar's test",
    jackknife_test: "paired jackknife",
}


def paired_test(case: CaseResult, result: Result) -> Test | None:
    if case.folds:
        return corrected_t_test
    if case.samples[0].jackknife:
        return jackknife_test
    weighted = any(one.weighted for one in result.datasets if one.name == case.dataset)
    countable = case.metric_entry.counts_rows and not weighted and case.samples[0].mistakes
    return mcnemar_test if countable else None


def tied_with_best(result: Result) -> set[Key]:
    """The keys of the best case on each dataset, and of those that cannot be told from it."""
    groups = defaultdict(list)
    for case in result.rows:
        if case.measured and case.task_entry.is_supervised and (test := paired_test(case, result)):
            groups[test, case.dataset, case.rows, case.metric].append(case)
    tied = set()
    for (test, *_), group in groups.items():
        if len(group) < 2:
            continue
        best = min(group, key=lambda case: case.score or 0)
        tied |= {case.key for case in group if test(case, best) >= 1 - CONFIDENCE}
    return tied
