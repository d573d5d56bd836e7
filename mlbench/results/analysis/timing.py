"""A case's times, and the ratio of two cases' with its interval."""

import math
import statistics
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from scipy.special import stdtrit

from mlbench.results.record import CaseResult

Phase = Literal["fit", "predict", "total"]

CONFIDENCE = 0.95
# A repeat is disturbed if its disturbed samples hold more than this share of its time.
DISTURBED_SHARE = 0.2
_CLOCK_TICK = 1e-9  # a time of zero has no logarithm


@dataclass(frozen=True)
class Ratio:
    """`interval` is None if either side was timed only once."""

    value: float
    interval: tuple[float, float] | None = None

    @property
    def is_unclear(self) -> bool:
        return self.interval is not None and self.interval[0] <= 1 <= self.interval[1]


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


def time_ratio(slow: list[float], fast: list[float]) -> Ratio:
    """The ratio of the medians, with Welch's t interval on the logarithms of the times."""
    sides = [[max(seconds, _CLOCK_TICK) for seconds in side] for side in (slow, fast)]
    value = statistics.median(sides[0]) / statistics.median(sides[1])
    if min(map(len, sides)) < 2:
        return Ratio(value)
    logs = [[math.log(seconds) for seconds in side] for side in sides]
    variances = [statistics.variance(side) / len(side) for side in logs]
    if sum(variances) == 0:
        return Ratio(value, (value, value))
    freedom = sum(variances) ** 2 / sum(v**2 / (len(side) - 1) for v, side in zip(variances, logs))
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(sum(variances))
    centre = statistics.fmean(logs[0]) - statistics.fmean(logs[1])
    # It is centred on the means, so a skewed sample could leave the medians' ratio outside.
    low, high = math.exp(centre - margin), math.exp(centre + margin)
    return Ratio(value, (min(low, value), max(high, value)))
