"""A gap is one case on two commits that were timed side by side."""

import math
from dataclasses import dataclass
from typing import Protocol

from mlbench.experiment.planning.case import Key
from mlbench.results.analysis.ratios import Ratio
from mlbench.results.gate.change import FALSE_ALARM_RATE, Change
from mlbench.results.gate.measures import Measure, costs_to_judge, figures, judge_measure
from mlbench.results.gate.rules import Rules
from mlbench.results.record import CaseResult


class Timing(Protocol):
    """Some commits, oldest first, that are timed in turn. `rows` has the cases of each."""

    @property
    def rows(self) -> list[dict[Key, CaseResult]]: ...
    def take(self, keys: list[Key], most_turns: int) -> None: ...
    def trouble(self, at: int, key: Key) -> str | None: ...


@dataclass(eq=False)
class Gap:
    """`old` and `new` are places in the history. `at` is the older one's within `timing`."""

    key: Key
    old: int
    new: int
    timing: Timing
    at: int = 0

    @property
    def sides(self) -> tuple[CaseResult, CaseResult]:
        return self.timing.rows[self.at][self.key], self.timing.rows[self.at + 1][self.key]

    @property
    def rounds(self) -> int:
        return min(len(side.repeats) for side in self.sides)

    @property
    def is_sound(self) -> bool:
        return all(side.measured for side in self.sides) and not any(
            self.timing.trouble(at, self.key) for at in (self.at, self.at + 1)
        )

    def changes(self, rules: Rules, cases: int = 1) -> dict[Measure, Change]:
        """The false alarms are shared among this many `cases`."""
        if not self.is_sound:
            return {}
        measures = costs_to_judge(*self.sides, rules)
        measures += ["score"] * all(figures(side, "score", rules) for side in self.sides)
        risk = FALSE_ALARM_RATE / cases / len(measures) / rules.looks
        return {one: judge_measure(*self.sides, one, rules, risk) for one in measures}


def without(whole: Ratio, parts: list[Ratio]) -> Ratio:
    """`whole` divided by `parts`, which were all measured apart (Welch and Satterthwaite)."""
    shift = whole.shift - sum(part.shift for part in parts)
    squares = [((one.error or 0) ** 2, one.freedom) for one in (whole, *parts)]
    if not (variance := sum(square for square, _ in squares)):
        return Ratio(math.exp(shift), shift)
    freedom = variance**2 / sum(square**2 / freedom for square, freedom in squares)
    return Ratio(math.exp(shift), shift, math.sqrt(variance), freedom)
