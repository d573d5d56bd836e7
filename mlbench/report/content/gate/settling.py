"""What would settle a verdict that noise has left inconclusive."""

import math

from mlbench.results.gate.change import Change, Verdict, samples_to_settle
from mlbench.results.gate.comparison import Comparison, Finding
from mlbench.results.gate.measures import Measure
from mlbench.results.gate.rules import MOST_ROUNDS

_MOST_REPEATS = 1000


def ways_to_settle(finding: Finding, comparison: Comparison) -> list[str]:
    if finding.verdict != Verdict.INCONCLUSIVE or not finding.is_noisy:
        return []
    return [
        _way(measure, change, _more_samples(change, finding.risk, comparison))
        for measure, change in finding.changes.items()
        if change.verdict == Verdict.INCONCLUSIVE
    ]


def _more_samples(change: Change, risk: float, comparison: Comparison) -> str:
    needed = math.ceil(samples_to_settle(change, risk))
    if comparison.rules.paired and needed <= MOST_ROUNDS:
        seconds = max(needed * comparison.seconds_a_round, comparison.rules.patience + 1)
        return f"--patience {10 * math.ceil(seconds / 10)}, for about {needed} rounds"
    if not comparison.rules.paired and needed <= _MOST_REPEATS:
        return f"both runs again with --repeats {needed}"
    return "a quieter machine or a larger dataset"


def _way(measure: Measure, change: Change, more: str) -> str:
    low, high = change.interval or (0, math.inf)
    if change.rules_out_a_rise:
        return f"{measure} is no worse, and may be up to {1 - low:.0%} less. To settle it: {more}"
    option = "--memory-threshold" if measure == "memory" else "--threshold"
    most = math.ceil(100 * (max(high, 1 / change.ratio) - 1))
    found = f"{measure} may be up to {high - 1:.0%} more, which {option} {most}% would pass"
    return f"{found}. To settle it: {more}"
