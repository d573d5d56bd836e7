"""How time grows along a sweep of rows or threads."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from mlbench.results.analysis.timing import Phase, is_busy, median_time
from mlbench.results.record import CaseResult, Result

Axis = Literal["rows", "threads"]


@dataclass(frozen=True)
class Curve:
    """One variant at two or more sizes."""

    axis: Axis
    cases: list[CaseResult]

    @property
    def fixed(self) -> CaseResult:
        """One of its cases, with only what all of them share."""
        return self.cases[0].model_copy(update={self.axis: None})

    def points(self, phase: Phase) -> list[tuple[int, float]]:
        timed = ((getattr(case, self.axis), median_time(case, phase)) for case in self.cases)
        return [(size, seconds) for size, seconds in timed if seconds]

    def exponent(self, phase: Phase) -> float | None:
        """The `p` in time ∝ size^p, by least squares on the logarithms."""
        if len(points := self.points(phase)) < 2:
            return None
        sizes, seconds = ([math.log(value) for value in side] for side in zip(*points))
        return statistics.linear_regression(sizes, seconds).slope


def curves(result: Result, axis: Axis) -> list[Curve]:
    groups = defaultdict(list)
    for case in result.rows:
        if case.measured and not is_busy(case) and getattr(case, axis):
            held = case.threads if axis == "rows" else case.rows
            variant = case.configured_experiment, case.label, case.library
            groups[variant, case.dataset, held, case.elsewhere].append(case)
    return [Curve(axis, cases) for cases in groups.values() if len(cases) > 1]
