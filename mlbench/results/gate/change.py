"""Whether a time has changed: Student's t on the logarithms of the times.

A rank test on three times a side cannot get below p = 0.05, however large the change. This can.
"""

import math
import statistics
from dataclasses import dataclass
from enum import StrEnum

from scipy.special import stdtrit

from mlbench.results.analysis.timing import time_ratio

FALSE_ALARM_RATE = 0.01
CONFIDENCE = 0.95
MIN_SAMPLES = 3
# A few times can agree closely by luck, or because the clock is coarse.
_LEAST_NOISE = 0.005
_CLOCK_TICK = 1e-9


class Verdict(StrEnum):
    """From the gravest to the mildest."""

    BROKEN = "broken"
    WORSE = "worse"
    SLOWER = "slower"
    NOT_JUDGED = "not judged"
    INCONCLUSIVE = "inconclusive"
    FASTER = "faster"
    UNCHANGED = "unchanged"

    @property
    def is_regression(self) -> bool:
        return self in (Verdict.BROKEN, Verdict.WORSE, Verdict.SLOWER)

    @property
    def is_undecided(self) -> bool:
        return self in (Verdict.NOT_JUDGED, Verdict.INCONCLUSIVE)


@dataclass(frozen=True)
class Change:
    """`ratio` is new over old. `interval` is its own 95% one, or None with too few samples.

    Saved runs give the ratio of the medians, which their tables show. Paired times give the
    geometric mean of the pairs' ratios, in which the machine's drift cancels.
    """

    ratio: float
    interval: tuple[float, float] | None
    verdict: Verdict


def judge_times(
    old: list[float], new: list[float], threshold: float, risk: float, paired: bool = False
) -> Change:
    """`risk` is this test's share of the false alarms. `paired` times were taken side by side."""
    before, after = ([math.log(max(time, _CLOCK_TICK)) for time in side] for side in (old, new))
    shift = statistics.fmean(after) - statistics.fmean(before)
    effect = shift if paired else math.log(time_ratio(new, old).value)
    if min(len(old), len(new)) < MIN_SAMPLES:
        return Change(math.exp(effect), None, Verdict.INCONCLUSIVE)
    error, freedom = (_paired_error if paired else _unpaired_error)(before, after)
    margin, limit = error * stdtrit(freedom, (1 + CONFIDENCE) / 2), math.log1p(threshold)
    # It is centred on the means, so a skewed sample could leave the medians' ratio outside.
    low, high = min(shift - margin, effect), max(shift + margin, effect)
    is_significant = abs(shift) > error * stdtrit(freedom, 1 - risk) and shift * effect > 0
    if is_significant and abs(effect) > limit:
        verdict = Verdict.SLOWER if effect > 0 else Verdict.FASTER
    elif effect > -limit and high < limit:
        verdict = Verdict.UNCHANGED
    else:
        verdict = Verdict.INCONCLUSIVE
    return Change(math.exp(effect), (math.exp(low), math.exp(high)), verdict)


def _variance(logs: list[float]) -> float:
    mean = statistics.fmean(logs)
    return max(sum((one - mean) ** 2 for one in logs) / (len(logs) - 1), _LEAST_NOISE**2)


def _paired_error(before: list[float], after: list[float]) -> tuple[float, int]:
    differences = [b - a for a, b in zip(before, after)]
    return math.sqrt(_variance(differences) / len(differences)), len(differences) - 1


def _unpaired_error(before: list[float], after: list[float]) -> tuple[float, int]:
    """The larger of the pooled and the separate estimates, which are equal for equal counts."""
    sides, freedom = (before, after), len(before) + len(after) - 2
    pooled = sum(_variance(side) * (len(side) - 1) for side in sides) / freedom
    separate = sum(_variance(side) / len(side) for side in sides)
    return math.sqrt(max(separate, sum(pooled / len(side) for side in sides))), freedom
