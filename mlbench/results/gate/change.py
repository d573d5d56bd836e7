"""Whether a time has changed: by more than the threshold, and by more than chance."""

from dataclasses import dataclass
from enum import StrEnum

from mlbench.results.analysis.ratios import time_ratio

FALSE_ALARM_RATE = 0.01
MIN_SAMPLES = 3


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
    """`ratio` is new over old. `interval` is its own 95% one, or None with too few samples."""

    ratio: float
    interval: tuple[float, float] | None
    verdict: Verdict


def judge_times(
    old: list[float], new: list[float], threshold: float, risk: float, paired: bool = False
) -> Change:
    """`risk` is this test's share of the false alarms. `paired` times were taken side by side."""
    ratio, limit = time_ratio(new, old, "paired" if paired else "shared"), 1 + threshold
    if min(len(old), len(new)) < MIN_SAMPLES or ratio.interval is None:
        return Change(ratio.value, None, Verdict.INCONCLUSIVE)
    if ratio.is_significant(risk) and not 1 / limit <= ratio.value <= limit:
        verdict = Verdict.SLOWER if ratio.value > 1 else Verdict.FASTER
    elif ratio.value > 1 / limit and ratio.interval[1] < limit:
        verdict = Verdict.UNCHANGED
    else:
        verdict = Verdict.INCONCLUSIVE
    return Change(ratio.value, ratio.interval, verdict)
