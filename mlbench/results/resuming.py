"""Carry an earlier run's samples into a new one, wherever they are still true."""

import math
from collections import defaultdict
from collections.abc import Collection

from mlbench.experiment.config import Config
from mlbench.results.record import CaseResult, Measurement, Result, Sample
from mlbench.results.timing import longest_sample

# Between the CPUs of a cluster whose hosts differ.
CPU_SEPARATOR = " / "
SLOW_SECONDS = 60


def carry_over(earlier: Result, result: Result, hosts: Collection[str]) -> None:
    """`hosts` can take samples now. An experiment that began elsewhere cannot be finished."""
    if not _is_same_hardware(earlier, result):
        return
    known = {case.key: case for case in earlier.cases}
    tried_by_row = settings_by_row(earlier.cases)
    for experiment in dict.fromkeys(case.experiment for case in result.cases):
        places = [at for at, case in enumerate(result.cases) if case.experiment == experiment]
        cases = [result.cases[at].model_copy(deep=True) for at in places]
        by_row = settings_by_row(cases)
        for row in (case for case in cases if case.setting is None):
            old, tried, settings = known.get(row.key), tried_by_row[row.key], by_row[row.key]
            if (
                old
                and _is_same_case(old, row)
                and _search_stands(tried, settings)
                and _limits_allow(old, tried, earlier.config, result.config)
            ):
                _restore_row(row, old, earlier.config, result.config)
                for setting, old_setting in zip(settings, tried):
                    _restore_setting(setting, old_setting, row)
        is_finished = all(case.status != "partial" for case in cases)
        if is_finished or all(case.host in hosts for case in cases if case.host):
            for at, case in zip(places, cases):
                result.cases[at] = case
    kept = {case.library for case in result.cases if case.host}
    libraries = earlier.environment.libraries
    result.environment.libraries |= {name: libraries[name] for name in kept & libraries.keys()}


def would_lose(earlier: Result, result: Result) -> bool:
    """Whether `earlier` has results that `result` has not, apart from those it takes again."""
    current = {case.key: case for case in result.rows} if _is_same_hardware(earlier, result) else {}
    for old in earlier.rows:
        new = current.get(old.key)
        if new and _is_same_case(old, new):
            if len(_lasting_samples(old)) > len(new.samples):
                return True
        elif old.samples or old.status in ("timeout", "memory"):
            return True
    return False


def is_unfinished(result: Result) -> bool:
    """Whether it was stopped with some work done, and some still to do."""
    cases = result.rows
    return any(one.status == "partial" for one in cases) and any(one.samples for one in cases)


def shared_cases(earlier: Result, result: Result) -> int:
    identities = {case.identity for case in result.rows if case.identity}
    return sum(case.identity in identities for case in earlier.rows)


def wanted_samples(case: CaseResult, repeats: int) -> int:
    """A slow case is not repeated. A setting is needed for as long as its search is."""
    first = sum(case.fit_seconds[:1]) + sum((case.predict_seconds or [])[:1])
    return (1 if first > SLOW_SECONDS and case.setting is None else repeats) * case.samples_a_repeat


def settings_by_row(cases: list[CaseResult]) -> dict[tuple[str, str, str], list[CaseResult]]:
    """The settings of each search, by its row's key. Any other row has none."""
    settings = defaultdict(list)
    for case in cases:
        if case.setting_of is not None:
            settings[case.experiment, case.setting_of, case.library].append(case)
    return settings


def _is_same_hardware(earlier: Result, result: Result) -> bool:
    old, new = earlier.environment, result.environment
    is_known = set(old.cpu.split(CPU_SEPARATOR)) <= set(new.cpu.split(CPU_SEPARATOR))
    return is_known and old.cores == new.cores


def _is_same_case(old: CaseResult, new: CaseResult) -> bool:
    return new.identity is not None and (old.key, old.identity) == (new.key, new.identity)


def _search_stands(tried: list[CaseResult], settings: list[CaseResult]) -> bool:
    """Not if it tried other settings, or dropped one that might run now, and win."""
    if any(one.reason and one.status in ("failed", "budget", "skipped") for one in tried):
        return False
    return len(tried) == len(settings) and all(map(_is_same_case, tried, settings))


def _limits_allow(row: CaseResult, settings: list[CaseResult], then: Config, now: Config) -> bool:
    """Whether a row's samples, and its search's, stand under the limits as they are now."""
    was_raised = now.timeout > then.timeout or (now.memory_limit or 0) > (then.memory_limit or 0)
    if row.grid and was_raised:  # a setting that was dropped might now win
        return False
    cases = row, *settings
    if now.timeout < then.timeout and max(map(longest_sample, cases)) > now.timeout:
        return False
    limit = now.memory_limit or math.inf
    return all(sample.resident_bytes <= limit for case in cases for sample in case.samples)


def _lasting_samples(case: CaseResult) -> list[Sample]:
    """The states that warm folds start from end with their run."""
    return case.whole_repeats if case.warm_start else case.samples


def _restore_row(row: CaseResult, old: CaseResult, then: Config, now: Config) -> None:
    _copy_samples(row, old, min(len(_lasting_samples(old)), wanted_samples(old, now.repeats)))
    if len(row.samples) == wanted_samples(row, now.repeats):
        row.status, row.trace, row.regions = "ok", old.trace, old.regions
    elif (old.status == "timeout" and now.timeout == then.timeout) or (
        old.status == "memory" and now.memory_limit == then.memory_limit
    ):
        row.status, row.reason, row.host = old.status, old.reason, old.host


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
