"""How time grows along a sweep of rows or threads."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from mlbench.results.analysis.timing import Phase, is_busy, median_time
from mlbench.results.record import CaseResult, Result
from mlbench.wording import counted

Axis = Literal["rows", "threads"]


@dataclass(frozen=True)
class Curve:
    """One variant at two or more sizes. `context` names the experiment and what is held fixed."""

    context: str
    axis: Axis
    cases: list[CaseResult]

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
            context = [case.configured_experiment]
            context += [f"on {case.dataset}"] * (len(result.datasets) > 1)
            if axis == "rows" and case.threads:
                context.append(counted(case.threads, "thread"))
            if axis == "threads" and case.rows:
                context.append(f"{case.rows:,} rows")
            groups[", ".join(context), case.label, case.library].append(case)
    return [Curve(key[0], axis, cases) for key, cases in groups.items() if len(cases) > 1]
