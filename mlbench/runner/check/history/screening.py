"""Tell from a few rounds whether a gap may hold a step.

This only says where to look, so it may err now and then. It uses medians, since a shared machine
spoils the odd round, and it learns a case's noise from its earlier gaps, since two rounds cannot.
"""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass

from mlbench.experiment.planning.case import Key
from mlbench.results.gate.change import Change
from mlbench.results.gate.measures import PHASES, Measure
from mlbench.results.gate.rules import Rules
from mlbench.runner.check.history.gaps import Gap

MOST_ROUNDS = 11
_STANDARD_ERRORS = 2.5
_LEAST_KNOWN = 12  # rounds, before their noise may excuse the search from a small step
_MEDIAN_TO_DEVIATION = 1.483  # for normal noise
# A step under this many deviations of a round would take too many rounds to find. The shorter of
# fit and predict is often much the noisier, and must not hold up the search in the longer.
_LEAST_DEVIATIONS, _LEAST_DEVIATIONS_IF_SHORTER = 1.5, 3.5


def least_share(measure: Measure) -> float:
    """Of the least step, the share that is worth a closer look, or a mention as drift.

    Small changes the other way can hide part of a step.
    """
    return 1 if measure == "score" else 0.5


@dataclass(frozen=True)
class Reading:
    """In logarithms: how far a measure moved, give or take `margin`, and the least `step`.

    `least` is worth a closer look. `spread` is how far its own rounds lie from their median.
    """

    size: float
    margin: float
    step: float
    least: float
    spread: float

    @property
    def has_moved(self) -> bool:
        return self.size > max(self.least, self.margin)

    @property
    def is_still(self) -> bool:
        return self.size <= self.least and self.size + self.margin < self.step


class Screen:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._deviations = defaultdict[tuple[Key, Measure], list[float]](list)

    def learn(self, gap: Gap) -> None:
        for measure, change in gap.changes(self._rules).items():
            self._deviations[gap.key, measure] += _deviations(change)

    def readings(self, gap: Gap) -> dict[Measure, Reading]:
        changes, found = gap.changes(self._rules), {}
        longest = max((changes[phase].old for phase in PHASES if phase in changes), default=0)
        for measure, change in changes.items():
            known = self._deviations[gap.key, measure] + _deviations(change)
            usual = _MEDIAN_TO_DEVIATION * statistics.median(known or [0])
            middle = statistics.median(change.shifts)
            own = statistics.median(abs(shift - middle) for shift in change.shifts)
            error = max(usual, _MEDIAN_TO_DEVIATION * own) / math.sqrt(change.samples)
            is_shorter = measure in PHASES and change.old < longest
            deviations = _LEAST_DEVIATIONS_IF_SHORTER if is_shorter else _LEAST_DEVIATIONS
            is_known = len(known) >= _LEAST_KNOWN or is_shorter
            step = max(math.log(change.limit), deviations * usual * is_known)
            margin, least = _STANDARD_ERRORS * error, least_share(measure) * step
            found[measure] = Reading(abs(middle), margin, step, least, own)
        return found

    def moved(self, gap: Gap) -> list[Measure]:
        """The measures that have clearly moved."""
        return [measure for measure, reading in self.readings(gap).items() if reading.has_moved]

    def is_still(self, gap: Gap) -> bool:
        """Whether no measure has room for a step."""
        return all(reading.is_still for reading in self.readings(gap).values())

    def seems_still(self, gap: Gap) -> bool:
        """The same, without proof, but not on the strength of two rounds that disagree."""
        return all(
            reading.size <= reading.least and (gap.rounds > 2 or reading.spread < reading.step / 2)
            for reading in self.readings(gap).values()
        )

    def suspects(self, gap: Gap) -> dict[Measure, float]:
        """The measures that seem to have moved, and by how many of their least steps."""
        readings = self.readings(gap).items()
        return {measure: one.size / one.step for measure, one in readings if one.size > one.least}


def _deviations(change: Change) -> list[float]:
    """How far each round lies from their median, which is noise alone."""
    if change.samples == 2:
        return [abs(change.shifts[0] - change.shifts[1]) / math.sqrt(2)]
    middle = statistics.median(change.shifts)
    return sorted(abs(shift - middle) for shift in change.shifts)[1:]  # one of them is the median
