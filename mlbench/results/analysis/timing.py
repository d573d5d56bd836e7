"""A case's times, one a repeat, and which of them other programs disturbed."""

import statistics
from collections.abc import Iterable
from itertools import zip_longest
from typing import Literal

from mlbench.results.record import CaseResult

Phase = Literal["fit", "predict", "total"]

# A repeat is disturbed if its disturbed samples hold more than this share of its time.
DISTURBED_SHARE = 0.2
BUSY, OTHER_HARDWARE = "busy", "other CPU"


def by_repeat(case: CaseResult, seconds: list[float]) -> list[float]:
    """A time for each sample, summed over the folds of each whole repeat."""
    size = case.samples_a_repeat
    return [sum(seconds[at : at + size]) for at in range(0, len(seconds) - size + 1, size)]


def times(case: CaseResult, phase: Phase) -> list[float]:
    """One time a repeat."""
    if not case.measured:
        return []
    fit, predict = by_repeat(case, case.fit_seconds), by_repeat(case, case.predict_seconds or [])
    if phase == "total":
        return [a + b for a, b in zip(fit, predict)] if predict else fit
    return fit if phase == "fit" else predict


def _disturbed_repeats(case: CaseResult) -> list[bool]:
    seconds = list(map(sum, zip_longest(case.fit_seconds, case.predict_seconds or [], fillvalue=0)))
    disturbed = [spent * sample.busy for spent, sample in zip(seconds, case.samples)]
    repeats = zip(by_repeat(case, disturbed), by_repeat(case, seconds))
    return [lost > DISTURBED_SHARE * spent for lost, spent in repeats]


def is_busy(case: CaseResult) -> bool:
    """Whether other programs disturbed most of its repeats, so that its times compare with none."""
    disturbed = _disturbed_repeats(case)
    return 2 * sum(disturbed) >= len(disturbed) > 0


def why_not_compared(cases: Iterable[CaseResult]) -> str:
    """Empty if these cases' times can be held against one another."""
    cases = list(cases)
    if len({case.elsewhere for case in cases}) > 1:
        return OTHER_HARDWARE
    return BUSY if any(case.measured and is_busy(case) for case in cases) else ""


def quiet_times(case: CaseResult, phase: Phase) -> list[float]:
    """Without the few repeats that were disturbed. A busy case has only its own to show."""
    seconds = times(case, phase)
    if is_busy(case):
        return seconds
    return [one for one, disturbed in zip(seconds, _disturbed_repeats(case)) if not disturbed]


def median_time(case: CaseResult, phase: Phase) -> float | None:
    seconds = quiet_times(case, phase)
    return statistics.median(seconds) if seconds else None


def longest_sample(case: CaseResult) -> float:
    """What the timeout applies to."""
    samples = zip_longest(case.fit_seconds, case.predict_seconds or [], fillvalue=0.0)
    return max(map(sum, samples), default=0)
