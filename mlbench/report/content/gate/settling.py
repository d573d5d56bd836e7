"""What would settle a verdict that noise has left inconclusive."""

import math

from mlbench.results.gate.change import Change, Verdict, samples_to_settle
from mlbench.results.gate.comparison import Finding
from mlbench.results.gate.measures import Measure
from mlbench.results.gate.rules import MOST_ROUNDS, Rules

_MOST_REPEATS = 1000


def ways_to_settle(finding: Finding, rules: Rules) -> list[str]:
    if finding.verdict != Verdict.INCONCLUSIVE or not finding.is_noisy:
        return []
    return [
        _way(measure, change, rules, finding.risk)
        for measure, change in finding.changes.items()
        if change.verdict == Verdict.INCONCLUSIVE and change.interval
    ]


def _way(measure: Measure, change: Change, rules: Rules, risk: float) -> str:
    assert change.interval
    needed = math.ceil(samples_to_settle(change, risk))
    if rules.paired and needed <= MOST_ROUNDS:
        more = f"about {needed} rounds would settle it, for which raise --patience"
    elif not rules.paired and needed <= _MOST_REPEATS:
        more = f"running both again with --repeats {needed} would settle it"
    else:
        more = "only less noise would settle it, from a quieter machine or a larger dataset"
    low, high = change.interval
    if change.ratio < 1 / change.limit and high < change.limit:
        return f"{measure} may have fallen by up to {1 - low:.0%}: {more}"
    option = "--memory-threshold" if measure == "memory" else "--threshold"
    most = math.ceil(100 * (max(high, 1 / change.ratio) - 1))
    return (
        f"{measure} may have grown by up to {high - 1:.0%}: {more}; {option} {most}% would pass it"
    )
