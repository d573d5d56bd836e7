"""What is known so far of one case's history."""

import math
from dataclasses import dataclass, field

from mlbench.experiment.planning.case import Key
from mlbench.results.analysis.ratios import Ratio
from mlbench.results.gate.change import FALSE_ALARM_RATE, Change
from mlbench.results.gate.measures import Measure
from mlbench.results.gate.rules import Rules
from mlbench.runner.check.history.gaps import Gap, without
from mlbench.runner.check.history.screening import least_share

# A case's versions are looked at in this many stretches, even where none seems to change.
_STRETCHES = 16
# After so many in one stretch, the commits between two that cannot run are not tried.
_MOST_BROKEN = 8

Found = dict[tuple[Gap, Measure], Change]


@dataclass(eq=False)
class Stretch:
    """The commits after `old`, up to `new`. Its `gap` showed a change of this `size`, if any."""

    key: Key
    old: int
    new: int
    gap: Gap | None = None
    size: float = 0


@dataclass
class Drift:
    """`parts` are the gaps that it is worked out from. It `is_settled` if it is named, or if it
    is surely less than any step that the search could see."""

    estimate: Ratio
    is_named: bool
    is_settled: bool
    parts: list[Gap]


@dataclass
class Track:
    """`versions` are the commits that change the case's code, and `troubles` why some cannot run.

    `whole` is from the first that runs to the last. `doubts` are changes that noise left in doubt,
    and `least_steps` the least ratio of each measure that the noise let the search see.
    """

    key: Key
    versions: list[int]
    troubles: dict[int, str] = field(default_factory=dict)
    whole: Gap | None = None
    gaps: list[Gap] = field(default_factory=list)
    pending: list[Stretch] = field(default_factory=list)
    steps: Found = field(default_factory=dict)
    doubts: Found = field(default_factory=dict)
    least_steps: dict[Measure, float] = field(default_factory=dict)

    @property
    def scan_width(self) -> int:
        return math.ceil((len(self.versions) - 1) / _STRETCHES)

    def within(self, old: int, new: int) -> list[int]:
        """The versions after `old`, up to `new`."""
        return [commit for commit in self.versions if old < commit <= new]

    def middle(self, stretch: Stretch) -> int | None:
        """The version that is farthest from its ends and from any that cannot run."""
        inner = self.within(stretch.old, stretch.new)[:-1]
        broken = [at for at, commit in enumerate(inner) if commit in self.troubles]
        untried = [at for at in range(len(inner)) if at not in broken]
        if len(broken) >= _MOST_BROKEN:
            untried = [at for at in untried if not broken[0] < at < broken[-1]]
        tried = [-1, *broken, len(inner)]
        best = max(untried, key=lambda at: min(abs(at - one) for one in tried), default=None)
        return None if best is None else inner[best]

    def refresh(self, rules: Rules) -> None:
        """Take in the steps' further rounds. One whose commit has since failed stays as it was."""
        for (gap, measure), change in self.steps.items():
            self.steps[gap, measure] = gap.changes(rules).get(measure, change)

    def drift(self, rules: Rules, cases: int) -> dict[Measure, Drift]:
        """The false alarms are shared among this many `cases`."""
        found = {}
        changes = self.whole.changes(rules) if self.whole and not self.pending else {}
        for measure, change in changes.items():
            assert self.whole
            steps = {gap: one.estimate for (gap, of), one in self.steps.items() if of == measure}
            rest = without(change.estimate, [*steps.values()])
            step, size = math.log(change.limit), abs(rest.shift)
            is_large = size > least_share(measure) * step
            is_named = is_large and rest.is_significant(FALSE_ALARM_RATE / cases / len(changes))
            step = max(step, math.log(self.least_steps.get(measure, 1)))
            is_small = size <= least_share(measure) * step and size + 2 * (rest.error or 0) < step
            found[measure] = Drift(rest, is_named, is_named or is_small, [self.whole, *steps])
        return found
