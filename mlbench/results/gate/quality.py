"""Whether a case's answers got worse, or its work grew. Neither depends on the clock."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from mlbench.metrics.registry import METRICS, Metric
from mlbench.results.record import CaseResult, Sample

# A model that ignores the seed varies from repeat to repeat.
_STANDARD_ERRORS = 4
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Tolerances:
    """Beside each metric's own: a score may worsen by `rows`, and a count of work may grow by the
    share `work`, or by `counts`."""

    is_same_machine: bool
    rows: int
    work: float
    counts: int


SAME_MACHINE = Tolerances(True, rows=1, work=0.01, counts=0)
# Another CPU rounds differently, so a solver may take another path and stop a little elsewhere.
ANY_MACHINE = Tolerances(False, rows=3, work=0.1, counts=2)


def worsenings(old: CaseResult, new: CaseResult, allowed: Tolerances) -> Iterator[str]:
    """Only the repeats that both have count, because each repeat deals the folds afresh."""
    shared = min(len(old.repeats), len(new.repeats))
    sides = [case.repeats[:shared] for case in (old, new)]
    is_paired = bool(old.folds)
    judged = {old.metric_entry.name, *old.metric_entry.judged_with, "objective"}
    for metric in (METRICS[name] for name in judged):
        share, least = score_tolerance(old, metric, allowed)
        before, after = (losses(side, metric) for side in sides)
        name = metric.loss_title
        if before and not after:
            yield f"it no longer has a finite {name}"
        elif before and _grew(before, after, share, least, is_paired):
            was, now = statistics.fmean(before), statistics.fmean(after)
            yield f"its {name} rose from {was:.6g} to {now:.6g}"
    for count in (old.work or {}).keys() & (new.work or {}).keys():
        before, after = ([_total(one, count) for one in side] for side in sides)
        if _grew(before, after, allowed.work, allowed.counts, is_paired):
            was, now = statistics.fmean(before), statistics.fmean(after)
            yield f"its count of {count} grew from {was:,.0f} to {now:,.0f}"


def score_tolerance(case: CaseResult, metric: Metric, allowed: Tolerances) -> tuple[float, float]:
    """A loss may grow by this share of itself, or by this amount."""
    tested = sum(sample.test_rows or 0 for sample in case.samples[: case.samples_a_repeat])
    least = allowed.rows / tested if tested and metric.is_share else 0
    if not (metric.function and metric.is_relative):  # the target's unit may be as small
        least = max(least, _ROUNDING)
    return metric.tolerance[0 if allowed.is_same_machine else 1], least


def losses(repeats: list[list[Sample]], metric: Metric) -> list[float]:
    """The mean of each repeat to which the metric applies."""
    known = (
        [loss for sample in repeat if (loss := sample.loss_by(metric)) is not None]
        for repeat in repeats
    )
    return [statistics.fmean(repeat) for repeat in known if repeat]


def _total(samples: list[Sample], count: str) -> float:
    return sum((sample.work or {}).get(count, 0) for sample in samples)


def _grew(
    before: list[float], after: list[float], share: float, least: float, is_paired: bool
) -> bool:
    """Repeats on one split are not paired, and so estimate their noise twice as well."""
    rises = [b - a for a, b in zip(before, after)]
    spreads = [rises] if is_paired else [before, after]
    deviation = math.hypot(*map(statistics.stdev, spreads)) if len(rises) > 1 else 0
    noise = deviation / math.sqrt(len(rises))
    allowance = max(share * abs(statistics.fmean(before)), least, _STANDARD_ERRORS * noise)
    return statistics.fmean(rises) > allowance * (1 + _ROUNDING)
