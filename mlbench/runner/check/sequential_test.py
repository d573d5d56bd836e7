"""Sample until each case is decided. The false alarms are shared among the looks at the data."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from mlbench.experiment.planning.case import Key
from mlbench.results.gate.change import Verdict
from mlbench.results.gate.comparison import Comparison, Finding, compare_results
from mlbench.results.gate.rules import MOST_ROUNDS, Rules
from mlbench.results.record import Result

# The samples a side at each look. The first can clear a case, but not condemn it.
LOOKS = (4, 6, 9, 14, 20, 30, 45, MOST_ROUNDS)
# Quick cases are the noisiest, and only they can afford the rounds past this many.
SURE_ROUNDS = 20
_SUSPECT = (Verdict.SLOWER, Verdict.FASTER, Verdict.LARGER, Verdict.SMALLER, Verdict.WORSE)


def sample_until_decided(
    old: Result,
    new: Result,
    rules: Rules,
    take_round: Callable[[list[Key]], None],
    clock: Callable[[], float] = time.monotonic,
) -> Comparison:
    """`take_round` adds a repeat of those cases to both results."""
    rules = in_rounds(rules)
    findings: dict[Key, Finding] = {}
    undecided = [case.key for case in new.rows]
    seconds = 0.0

    def take_timed_round() -> None:
        nonlocal seconds
        started = clock()
        take_round(undecided)
        seconds = clock() - started

    for taken in looks(take_timed_round, rules.patience, clock):
        latest = compare_results(old, new, rules).findings
        findings |= {one.case.key: one for one in latest if one.case.key in undecided}
        doubtful = (Verdict.INCONCLUSIVE, *(_SUSPECT if taken == LOOKS[0] else ()))
        undecided[:] = [
            key
            for key in findings
            if findings[key].verdict in doubtful or _may_have_grown(findings[key])
        ]
        if not undecided:
            break
    return Comparison(list(findings.values()), rules, seconds_a_round=seconds)


def _may_have_grown(finding: Finding) -> bool:
    """So that a case that is slower is not let off a growth in memory, or the other way round."""
    return any(
        change.verdict == Verdict.INCONCLUSIVE and change.ratio > change.limit
        for change in finding.changes.values()
    )


def in_rounds(rules: Rules) -> Rules:
    return replace(rules, paired=True, looks=len(LOOKS) - 1)


def looks(
    take_round: Callable[[], None], patience: float, clock: Callable[[], float] = time.monotonic
) -> Iterator[int]:
    """The rounds so far, at each look. Running out of time brings the next look forward."""
    take_round()
    deadline = clock() + patience  # only now, because the first round compiles
    for taken in range(2, LOOKS[-1] + 1):
        take_round()
        is_last = taken >= SURE_ROUNDS and clock() >= deadline
        if taken in LOOKS or is_last:
            yield taken
        if is_last:
            return
