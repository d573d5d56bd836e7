"""The ratio of two sets of times, and how sure it is: Student's t on the times' logarithms.

A rank test on three times a side cannot get below p = 0.05, however large the change. This can.
"""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

import scipy  # which imports `special` only when it is used

CONFIDENCE = 0.95
_CLOCK_TICK = 1e-9  # a time of zero has no logarithm

# Two programs each have their own noise (Welch's t), and two runs of one program share theirs.
# Paired times were taken side by side, so the machine's drift cancels.
Noise = Literal["separate", "shared", "paired"]
# A few times can agree closely by luck, or because the clock is coarse, and must fail no commit.
_LEAST_NOISE = {"separate": 1e-30, "shared": 0.005, "paired": 0.005}


@dataclass(frozen=True)
class Ratio:
    """`value` is the ratio of the medians, which tables show, or of paired times' geometric means.

    `shift` is the logarithm of the latter. It has a standard `error` unless a side has one time.
    """

    value: float
    shift: float = 0
    error: float | None = None
    freedom: float = 1

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.error is None:
            return None
        margin = self.error * scipy.special.stdtrit(self.freedom, (1 + CONFIDENCE) / 2)
        # It is centred on the means, so a skewed sample could leave the medians' ratio outside.
        ends = math.exp(self.shift - margin), self.value, math.exp(self.shift + margin)
        return min(ends), max(ends)

    @property
    def is_unclear(self) -> bool:
        return self.interval is not None and self.interval[0] <= 1 <= self.interval[1]

    def is_significant(self, risk: float) -> bool:
        """Whether it is on its side of 1 with only this `risk` of being so by chance."""
        least = (
            math.inf
            if self.error is None
            else self.error * scipy.special.stdtrit(self.freedom, 1 - risk)
        )
        return bool(abs(self.shift) > least) and self.shift * math.log(self.value) > 0


def trimmed_ratio(shifts: list[float]) -> Ratio:
    """From the logarithms of paired ratios, without the highest and the lowest fifth of them.

    One spoilt pair then neither moves the ratio nor widens its interval.
    Tukey and McLaughlin, "Less vulnerable confidence and significance procedures", 1963.
    """
    cut = len(shifts) // 5
    kept = sorted(shifts)[cut : len(shifts) - cut]
    shift = statistics.fmean(kept)
    if len(kept) < 2:
        return Ratio(math.exp(shift), shift)
    winsorised = kept + [kept[0], kept[-1]] * cut
    squares = max(statistics.variance(winsorised), _LEAST_NOISE["paired"] ** 2) * (len(shifts) - 1)
    error = math.sqrt(squares / (len(kept) * (len(kept) - 1)))
    return Ratio(math.exp(shift), shift, error, len(kept) - 1)


def time_ratio(above: list[float], below: list[float], noise: Noise = "separate") -> Ratio:
    sides = [[max(seconds, _CLOCK_TICK) for seconds in side] for side in (above, below)]
    logs = [list(map(math.log, side)) for side in sides]
    shift = statistics.fmean(logs[0]) - statistics.fmean(logs[1])
    value = statistics.median(sides[0]) / statistics.median(sides[1])
    if noise == "paired":
        value, logs = math.exp(shift), [[a - b for a, b in zip(*logs)]]
    if min(map(len, logs)) < 2:
        return Ratio(value, shift)
    each = [(max(statistics.variance(side), _LEAST_NOISE[noise] ** 2), len(side)) for side in logs]
    variance, freedom = sum(v / n for v, n in each), float(sum(n - 1 for _, n in each))
    if noise == "separate":
        freedom = variance**2 / sum((v / n) ** 2 / (n - 1) for v, n in each)
    else:  # the pooled estimate is the same for equal counts, and otherwise the larger is safer
        pooled = sum(v * (n - 1) for v, n in each) / freedom
        variance = max(variance, sum(pooled / n for _, n in each))
    return Ratio(value, shift, math.sqrt(variance), freedom)
