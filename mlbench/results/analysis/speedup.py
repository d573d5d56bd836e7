"""Choose what each of our cases is measured against, and work out its speed-up.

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
from mlbench.results.analysis.timing import Phase, median_time, quiet_times, why_not_compared
from mlbench.results.record import CaseResult, Result
from mlbench.wording import suggestion

_LEAST_BOUND = 0.1  # a lower one says nothing


OURS = "ours"  # the key of a speed-up over another of our own rows


@dataclass(frozen=True)
class Speedup:
    """If the `rival` was stopped, there is only `at_least`, for fit and predict together.
    If the times cannot be compared, there is no figure, and `withheld` says why."""

    against: str
    rival: CaseResult
    fit: Ratio | None = None
    predict: Ratio | None = None
    total: Ratio | None = None
    at_least: float | None = None
    withheld: str = ""


def baseline_speedup(case: CaseResult, result: Result) -> Speedup | None:
    experiment, baseline = _surroundings(case, result)
    return speedup(case, experiment, baseline, result.config.timeout)


def speedups(case: CaseResult, result: Result) -> dict[str, Speedup]:
    """Over each peer by its name, or with `baseline: fastest` over the fastest. A speed-up over
    one of our rows is there if the config names that row, or if the experiment has no peer."""
    experiment, baseline = _surroundings(case, result)
    own = [other for other in experiment if other.library in OWN_LIBRARIES]
    peers = {one.library for one in experiment if one.status != "skipped"} - {*OWN_LIBRARIES}
    timeout, found = result.config.timeout, {}
    for name in [] if baseline == NO_BASELINE else [FASTEST] if baseline == FASTEST else peers:
        among = [other for other in experiment if name in (FASTEST, other.library)]
        over = speedup(case, [*own, *among], name, timeout)
        if over and over.rival.library not in OWN_LIBRARIES:
            found[name] = over
    names_a_row = any(baseline in (other.label, other.algorithm) for other in own)
    is_wanted = names_a_row or not peers or (case.against and not found)
    if is_wanted and (over := speedup(case, own, baseline, timeout)):
        found[OURS] = over
    return found


def _surroundings(case: CaseResult, result: Result) -> tuple[list[CaseResult], str | None]:
    """The rows of its experiment, and that experiment's baseline."""
    baselines = {one.name: one.baseline for one in result.config.experiments}
    experiment = [other for other in result.rows if other.experiment == case.experiment]
    return experiment, baselines.get(case.configured_experiment)


def speedup(
    case: CaseResult, experiment: list[CaseResult], baseline: str | None, timeout: float
) -> Speedup | None:
    """`experiment` holds every case of the experiment that `case` is in, in the table's order."""
    is_ours = case.library in OWN_LIBRARIES and case.setting is None
    if not (is_ours and case.measured) or baseline == NO_BASELINE:
        return None
    rivals = _rivals(case, experiment, baseline)
    if not rivals or any(rival is case for rival in rivals):
        return None
    if withheld := why_not_compared([case, *rivals]):
        # Such times cannot say which of several peers is the fastest.
        against = _name(rivals[0], case) if len(rivals) == 1 else "the peers"
        return Speedup(against, rivals[0], withheld=withheld)
    if not any(rival.measured for rival in rivals):
        rival = min(rivals, key=lambda rival: _seconds_before_stop(rival, timeout))
        bound = _seconds_before_stop(rival, timeout) / max(median_time(case, "total") or 0, 1e-9)
        return Speedup(_name(rival, case), rival, at_least=bound) if bound >= _LEAST_BOUND else None
    fit, predict, total = (_quickest(rivals, phase) for phase in ("fit", "predict", "total"))
    against = _name(fit, case)
    if predict is not fit and case.predict_seconds:
        against = f"{against} (fit), {_name(predict, case)} (predict)"
    ratios = _ratio(fit, case, "fit"), _ratio(predict, case, "predict")
    return Speedup(against, fit, *ratios, _ratio(total, case, "total"))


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
    own = [other for other in timed if other.library in OWN_LIBRARIES]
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
    libraries = [other.library for other in peers]
    library = baseline if baseline in libraries else next((one.library for one in peers), None)
    return [other for other in peers if other.library == library]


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
    return rival.label if rival.library in OWN_LIBRARIES else f"{rival.library} {rival.label}"


def change_baseline(result: Result, baseline: str) -> None:
    names = [name for case in result.rows for name in (case.library, case.algorithm, case.label)]
    if baseline not in (FASTEST, NO_BASELINE, *names):
        advice = suggestion(baseline, [FASTEST, *names])
        raise InputError(f"the baseline {baseline!r} is not in this run. {advice}")
    for experiment in result.config.experiments:
        experiment.baseline = baseline
