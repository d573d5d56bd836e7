"""Whether a figure has changed: by more than its tolerance, and by more than chance."""

import math
import statistics
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from mlbench.results.analysis.ratios import Ratio, time_ratio, trimmed_ratio

FALSE_ALARM_RATE = 0.01
MIN_SAMPLES = 3
# Zero has no ratio to anything, so a figure counts as at least this share of the floor.
_LEAST_SHARE_OF_FLOOR = 0.25
_ROUNDING = 1e-12

# Two runs of one program share their noise. The others were taken side by side.
Pairing = Literal["shared", "paired", "trimmed"]


class Verdict(StrEnum):
    """From the gravest to the mildest."""

    BROKEN = "broken"
    WORSE = "worse"
    SLOWER = "slower"
    LARGER = "larger"
    NOT_JUDGED = "not judged"
    INCONCLUSIVE = "inconclusive"
    BETTER = "better"
    FASTER = "faster"
    SMALLER = "smaller"
    UNCHANGED = "unchanged"

    @property
    def is_regression(self) -> bool:
        return self in (Verdict.BROKEN, Verdict.WORSE, Verdict.SLOWER, Verdict.LARGER)

    @property
    def is_undecided(self) -> bool:
        return self in (Verdict.NOT_JUDGED, Verdict.INCONCLUSIVE)

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


@dataclass(frozen=True)
class Tolerance:
    """A change counts if it is over `share` of the lesser figure, and over `floor` too.

    A figure that `may_be_exact` has no noise if it comes out the same every time.
    """

    share: float
    floor: float = 0
    rise: Verdict = Verdict.SLOWER
    fall: Verdict = Verdict.FASTER
    may_be_exact: bool = False


@dataclass(frozen=True)
class Change:
    """`estimate` is of new over old, which counts if it is beyond `limit` or its inverse.

    `shifts` are the logarithms of that ratio in each pair of samples.
    """

    old: float
    new: float
    estimate: Ratio
    limit: float
    shifts: list[float]
    verdict: Verdict

    @property
    def samples(self) -> int:
        return len(self.shifts)

    @property
    def ratio(self) -> float:
        return self.estimate.value

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.estimate.interval if self.samples >= MIN_SAMPLES else None

    @property
    def is_past_limit(self) -> bool:
        return not 1 / self.limit <= self.ratio <= self.limit

    @property
    def rules_out_a_rise(self) -> bool:
        return self.interval is not None and self.interval[1] < self.limit

    @property
    def has_moved(self) -> bool:
        return self.verdict not in (Verdict.INCONCLUSIVE, Verdict.UNCHANGED)


def judge_change(
    old: list[float], new: list[float], tolerance: Tolerance, risk: float, noise: Pairing = "shared"
) -> Change:
    """`risk` is this test's share of the false alarms."""
    unit = max([*old, *new, tolerance.floor]) or 1
    least = max(_LEAST_SHARE_OF_FLOOR * tolerance.floor / unit, _ROUNDING)
    before, after = ([max(figure / unit, least) for figure in side] for side in (old, new))
    shifts = [math.log(now / was) for was, now in zip(before, after)]
    ratio = trimmed_ratio(shifts) if noise == "trimmed" else time_ratio(after, before, noise)
    if tolerance.may_be_exact and ratio.error and len({*before}) == len({*after}) == 1:
        ratio = replace(ratio, error=_ROUNDING)
    lesser = unit * min(map(statistics.median, (before, after)))
    limit = 1 + max(tolerance.share, (1 + _ROUNDING) * tolerance.floor / lesser)
    if len(shifts) < MIN_SAMPLES or ratio.interval is None:
        verdict = Verdict.INCONCLUSIVE
    elif ratio.is_significant(risk) and not 1 / limit <= ratio.value <= limit:
        verdict = tolerance.rise if ratio.value > 1 else tolerance.fall
    elif ratio.value > 1 / limit and ratio.interval[1] < limit:
        verdict = Verdict.UNCHANGED
    else:
        verdict = Verdict.INCONCLUSIVE
    was, now = statistics.median(old), statistics.median(new)
    if min(was, now) > least * unit:  # a paired ratio need not be that of the medians
        middle, half = math.sqrt(was) * math.sqrt(now), math.sqrt(ratio.value)
        was, now = middle / half, middle * half
    return Change(was, now, ratio, limit, shifts, verdict)


def samples_to_settle(change: Change, risk: float) -> float:
    """About how many a side would give a verdict, if the ratio and the noise stay as they are."""
    shift, error = change.estimate.shift, change.estimate.error or math.inf
    limit, normal = math.log(change.limit), statistics.NormalDist()
    if abs(shift) > limit:
        room, errors = abs(shift), normal.inv_cdf(1 - risk)
    else:
        room, errors = limit - shift, normal.inv_cdf(0.975)
    # Student's t wants about errors² / 2 more samples than the normal distribution does.
    needed = change.samples * (errors * error / max(room, _ROUNDING)) ** 2 + errors**2 / 2
    return max(needed, change.samples + 1)
