"""Choose what each case is measured against, and work out its speed-up.

Only two ways of doing the same job are compared: one algorithm, variants that promise the same
answer, or rows that the config pairs.
"""

import math
from dataclasses import dataclass

from mlbench.algorithms.registry import promise_of
from mlbench.errors import InputError
from mlbench.experiment.config.model import FASTEST, NO_BASELINE
from mlbench.experiment.planning.case import MEANS_ONLY, OWN_LIBRARIES
from mlbench.peers.registry import LIBRARY_NAMES
from mlbench.results.analysis.ratios import Ratio, time_ratio
from mlbench.results.analysis.timing import Phase, is_busy, median_time, quiet_times
from mlbench.results.record import CaseResult, Result
from mlbench.wording import suggestion

_LEAST_BOUND = 0.1  # a lower one says nothing


@dataclass(frozen=True)
class Speedup:
    """If the other case was stopped, there is only `at_least`, for fit and predict together.
    If either was timed on a `busy` machine, there is no figure."""

    against: str
    fit: Ratio | None = None
    predict: Ratio | None = None
    total: Ratio | None = None
    at_least: float | None = None
    busy: bool = False


def speedup(
    case: CaseResult, experiment: list[CaseResult], baseline: str | None, timeout: float
) -> Speedup | None:
    """`experiment` holds every case of the experiment that `case` is in, in the table's order."""
    if not case.measured or baseline == NO_BASELINE:
        return None
    rivals = _rivals(case, experiment, baseline)
    if not rivals or any(rival is case for rival in rivals):
        return None
    if is_busy(case) or any(rival.measured and is_busy(rival) for rival in rivals):
        # Such times cannot say which of several peers is the fastest.
        return Speedup(_name(rivals[0], case) if len(rivals) == 1 else "the peers", busy=True)
    if not any(rival.measured for rival in rivals):
        rival = min(rivals, key=lambda rival: _seconds_before_stop(rival, timeout))
        bound = _seconds_before_stop(rival, timeout) / max(median_time(case, "total") or 0, 1e-9)
        return Speedup(_name(rival, case), at_least=bound) if bound >= _LEAST_BOUND else None
    fit, predict, total = (_quickest(rivals, phase) for phase in ("fit", "predict", "total"))
    against = _name(fit, case)
    if predict is not fit and case.predict_seconds:
        against = f"{against} (fit), {_name(predict, case)} (predict)"
    return Speedup(
        against,
        _ratio(fit, case, "fit"),
        _ratio(predict, case, "predict"),
        _ratio(total, case, "total"),
    )


def _rivals(
    case: CaseResult, experiment: list[CaseResult], baseline: str | None
) -> list[CaseResult]:
    """The one case that `case` is measured against, or the peers to take the fastest of."""
    timed = [
        other
        for other in experiment
        if (other.measured or _was_stopped(other))
        and (other.task, bool(other.grid)) == (case.task, bool(case.grid))
    ]
    column = OWN_LIBRARIES if case.library in OWN_LIBRARIES else (case.library,)
    own = [other for other in timed if other.library in column]
    if baseline not in (None, FASTEST, *LIBRARY_NAMES) and not case.against:
        labelled = [other for other in own if other.label == baseline]
        if named := labelled or [other for other in own if other.algorithm == baseline]:
            return named[:1]
    rows = {case.against} if case.against else _like_rows(case, experiment)
    pool = [other for other in _peers(timed, baseline) if other.label in rows]
    if same_row := [other for other in pool if other.label == case.label]:
        return same_row
    if pool:
        label = min(pool, key=lambda other: median_time(other, "total") or math.inf).label
        return [other for other in pool if other.label == label]
    return [other for other in own if other.label in rows][:1]


def _peers(timed: list[CaseResult], baseline: str | None) -> list[CaseResult]:
    peers = [other for other in timed if other.library not in OWN_LIBRARIES]
    if baseline == FASTEST:
        return peers
    if baseline is not None and baseline not in LIBRARY_NAMES:
        return []
    # A library that is not in this run gives way to the first peer that is.
    libraries = [other.library for other in timed]
    library = baseline if baseline in libraries else next((one.library for one in peers), None)
    return [other for other in timed if other.library == library]


def _like_rows(case: CaseResult, experiment: list[CaseResult]) -> set[str]:
    """The labels of the rows that do its job. A `group` also overlooks parameters that
    only some variants have, such as a leaf size."""
    row = [other for other in experiment if other.label == case.label]
    promises = {(other.promise, other.group) for other in row if other.promise}
    jobs = [_job(other) for other in row]
    return {
        other.label
        for other in experiment
        if (other.promise, other.group) in promises or _job(other) in jobs
    }


def _job(case: CaseResult) -> tuple[object, ...]:
    params = {name: value for name, value in case.params.items() if name not in MEANS_ONLY}
    return promise_of(case.algorithm) or case.algorithm, params, case.grid


def _was_stopped(case: CaseResult) -> bool:
    ran = bool(case.stopped_after or case.samples)
    return case.status == "timeout" or (case.status == "budget" and ran)


def _seconds_before_stop(case: CaseResult, timeout: float) -> float:
    """The least that one of its repeats takes."""
    last = (
        timeout * (case.status == "timeout") if case.stopped_after is None else case.stopped_after
    )
    predict = case.predict_seconds or [0] * len(case.samples)
    finished = list(zip(case.samples, case.fit_seconds, predict))[len(case.whole_repeats) :]
    return last + sum(fit + predict for sample, fit, predict in finished if not sample.busy)


def _quickest(rivals: list[CaseResult], phase: Phase) -> CaseResult:
    measured = [rival for rival in rivals if rival.measured]
    return min(measured, key=lambda rival: median_time(rival, phase) or math.inf)


def _ratio(rival: CaseResult, case: CaseResult, phase: Phase) -> Ratio | None:
    slow, fast = quiet_times(rival, phase), quiet_times(case, phase)
    return time_ratio(slow, fast) if slow and fast else None


def _name(rival: CaseResult, case: CaseResult) -> str:
    if rival.label == case.label:
        return rival.library
    if rival.library == case.library or {rival.library, case.library} <= {*OWN_LIBRARIES}:
        return rival.label
    return f"{rival.library} {rival.label}"


def change_baseline(result: Result, baseline: str) -> None:
    names = [name for case in result.rows for name in (case.library, case.algorithm, case.label)]
    if baseline not in (FASTEST, NO_BASELINE, *names):
        advice = suggestion(baseline, [FASTEST, *names])
        raise InputError(f"the baseline {baseline!r} is not in this run. {advice}")
    for experiment in result.config.experiments:
        experiment.baseline = baseline
