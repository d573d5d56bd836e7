"""Carry an earlier run's samples into a new one, wherever they are still true."""

import math
from collections import defaultdict
from collections.abc import Collection

from mlbench.experiment.planning.case import Key
from mlbench.results.analysis.timing import longest_sample
from mlbench.results.gate.differences import (
    hardware_difference,
    problem_difference,
    thread_difference,
)
from mlbench.results.record import CaseResult, ConfigRecord, Measurement, Result, Sample
from mlbench.runner.schedule import settings_by_row, wanted_samples

_OTHER_LIMIT = "the time or memory limit has changed"


def carry_over(
    earlier: Result, result: Result, hosts: Collection[str], unselected: Collection[Key] = ()
) -> dict[Key, str]:
    """Returns why each earlier row lost results, apart from those that are simply taken again.

    `hosts` can take samples now. The `unselected` cases will not run, so each is kept as it was,
    or else removed from `result`.
    """
    known, tried = {case.key: case for case in earlier.rows}, settings_by_row(earlier.cases)
    experiments = defaultdict(list)
    for case in result.cases:
        experiments[case.experiment].append(case.model_copy(deep=True))
    reasons: dict[Key, str] = {}
    restored: dict[Key, CaseResult] = {}
    for cases in experiments.values():
        settings, kept = settings_by_row(cases), []
        for row in (case for case in cases if case.key in known):
            old, own = [known[row.key], *tried[row.key]], [row, *settings[row.key]]
            if reason := _staleness(earlier, old, result, own):
                reasons[row.key] = reason
            elif row.key not in unselected:
                _restore(own, old, earlier.config, result.config)
                kept += own
            elif _met_another_limit(old[0], earlier.config, result.config):
                reasons[row.key] = _OTHER_LIMIT
            else:
                kept += map(_as_it_was, old, own)
        is_finished = all(case.status != "partial" for case in cases if case.key not in unselected)
        if is_finished or all(case.host in hosts for case in kept if case.host):
            restored |= {case.key: case for case in kept}
        else:
            elsewhere = "its experiment is unfinished, and began on another host"
            reasons |= {case.key: elsewhere for case in kept}
    staying = (case for case in result.cases if case.key in restored or case.key not in unselected)
    result.cases[:] = [restored.get(case.key, case) for case in staying]
    used = {case.library for case in result.cases if case.host}
    libraries = earlier.environment.libraries
    result.environment.libraries |= {name: libraries[name] for name in used & libraries.keys()}
    losses = {key: _loss(old, restored.get(key), reasons.get(key)) for key, old in known.items()}
    return {key: why for key, why in losses.items() if why}


def _loss(old: CaseResult, new: CaseResult | None, reason: str | None) -> str | None:
    if new is None:
        has_results = old.samples or old.status in ("timeout", "memory")
        return (reason or "it is no longer in the plan") if has_results else None
    is_cut = len(_lasting_samples(old)) > len(new.samples)
    return "fewer repeats are asked for" if is_cut else None


def _staleness(
    earlier: Result, old: list[CaseResult], result: Result, new: list[CaseResult]
) -> str | None:
    """Why an earlier row no longer holds. Each list is the row, and then its search's settings."""
    if hardware := hardware_difference(earlier.environment, result.environment, may_grow=True):
        return f"it ran on different hardware: {hardware}"
    if not _is_same_case(old[0], new[0]):
        return _identity_difference(earlier, old[0], result, new[0])
    if not _search_stands(old[1:], new[1:]):
        return "its search has other settings, or left some untried"
    if _could_tune_more(old[0], earlier.config, result.config):
        return "the budget has grown, and its tuning was cut short"
    if not _limits_allow(old[0], old[1:], earlier.config, result.config):
        return _OTHER_LIMIT
    return None


def _identity_difference(earlier: Result, old: CaseResult, result: Result, new: CaseResult) -> str:
    if new.identity is None:
        return "its library is not installed"
    if problem := problem_difference(earlier, old, result, new):
        return problem
    if threads := thread_difference(earlier, old, result, new):
        return f"it ran with {threads}"
    had, has = (
        {"Python": one.environment.python, **one.environment.packages} for one in (earlier, result)
    )
    if changed := [name for name in had if has.get(name, had[name]) != had[name]]:
        return f"it ran with another version of {' and '.join(changed)}"
    return "its code, its library or a file that it names has changed"


def _is_same_case(old: CaseResult, new: CaseResult) -> bool:
    return new.identity is not None and (old.key, old.identity) == (new.key, new.identity)


def _search_stands(tried: list[CaseResult], settings: list[CaseResult]) -> bool:
    """Not if it tried other settings, or dropped one that might run now, and win."""
    if any(one.reason and one.status in ("failed", "budget", "skipped") for one in tried):
        return False
    return len(tried) == len(settings) and all(map(_is_same_case, tried, settings))


def _could_tune_more(row: CaseResult, then: ConfigRecord, now: ConfigRecord) -> bool:
    has_grown = (now.budget or math.inf) > (then.budget or math.inf)
    return has_grown and any(one.tuned and one.tuned.is_cut_short for one in row.samples)


def _limits_allow(
    row: CaseResult, settings: list[CaseResult], then: ConfigRecord, now: ConfigRecord
) -> bool:
    """Whether a row's samples, and its search's, stand under the limits as they are now."""
    was_raised = now.timeout > then.timeout or (now.memory_limit or 0) > (then.memory_limit or 0)
    if row.grid and was_raised:  # a setting that was dropped might now win
        return False
    cases = row, *settings
    if now.timeout < then.timeout and max(map(longest_sample, cases)) > now.timeout:
        return False
    limit = now.memory_limit or math.inf
    return all(sample.resident_bytes <= limit for case in cases for sample in case.samples)


def _met_another_limit(row: CaseResult, then: ConfigRecord, now: ConfigRecord) -> bool:
    if row.status == "timeout":
        return now.timeout != then.timeout
    return row.status == "memory" and now.memory_limit != then.memory_limit


def _lasting_samples(case: CaseResult) -> list[Sample]:
    """The states that warm folds start from end with their run."""
    return case.whole_repeats if case.warm_start else case.samples


def _as_it_was(old: CaseResult, planned: CaseResult) -> CaseResult:
    return old.model_copy(update=planned.model_dump(include={"dataset", "group", "against"}))


def _restore(
    cases: list[CaseResult], old: list[CaseResult], then: ConfigRecord, now: ConfigRecord
) -> None:
    _restore_row(cases[0], old[0], then, now)
    for setting, old_setting in zip(cases[1:], old[1:]):
        _restore_setting(setting, old_setting, cases[0])


def _restore_row(row: CaseResult, old: CaseResult, then: ConfigRecord, now: ConfigRecord) -> None:
    _copy_samples(row, old, min(len(_lasting_samples(old)), wanted_samples(old, now.repeats)))
    if len(row.samples) == wanted_samples(row, now.repeats):
        row.status, row.trace, row.regions = "ok", old.trace, old.regions
    elif old.status in ("timeout", "memory") and not _met_another_limit(old, then, now):
        row.status, row.reason, row.host = old.status, old.reason, old.host
        row.stopped_after = old.stopped_after


def _restore_setting(setting: CaseResult, old: CaseResult, row: CaseResult) -> None:
    """A search that was cut short is done again."""
    if row.host is None:
        return
    count = len(row.samples) * (setting.search_folds or 1)
    _copy_samples(setting, old, count)
    if len(setting.samples) < count or row.status not in ("ok", "partial"):
        setting.status, setting.reason, setting.traceback = old.status, old.reason, old.traceback
    elif row.status == "ok":
        setting.status = "ok"


def _copy_samples(case: CaseResult, old: CaseResult, count: int) -> None:
    for at, sample in enumerate(old.samples[:count]):
        predict = old.predict_seconds[at] if old.predict_seconds else None
        fit = old.fit_seconds[at]
        case.add(Measurement(fit_seconds=fit, predict_seconds=predict, sample=sample))
        case.host, case.notes = old.host, old.notes
