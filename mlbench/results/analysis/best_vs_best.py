"""Where variants promise one answer, only the quickest matters: ours against any peer's."""

from collections import defaultdict
from dataclasses import dataclass

from mlbench.experiment.config.model import FASTEST
from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.results.analysis.ratios import Ratio, time_ratio
from mlbench.results.analysis.timing import Phase, median_time, quiet_times, why_not_compared
from mlbench.results.record import CaseResult, Result

_PHASES: dict[str | None, Phase] = {
    "clusters": "fit",
    "neighbours": "total",
    "softmax optimum": "fit",
}


@dataclass(frozen=True)
class Match:
    ours: CaseResult
    peer: CaseResult
    phase: Phase
    speedup: Ratio


def best_against_best(result: Result) -> list[Match]:
    """For the experiments whose baseline is `fastest`."""
    wanted = {one.name for one in result.config.experiments if one.baseline == FASTEST}
    groups = defaultdict(list)
    for case in result.rows:
        if case.configured_experiment in wanted and case.promise in _PHASES:
            groups[case.experiment, case.group].append(case)
    return [match for own in groups.values() if (match := _match(own, result.rows))]


def _match(own: list[CaseResult], cases: list[CaseResult]) -> Match | None:
    phase, rows = _PHASES[own[0].promise], {case.key[:2] for case in own}
    peers = [one for one in cases if one.key[:2] in rows and one.library not in OWN_LIBRARIES]
    sides = [[case for case in side if case.measured] for side in (own, peers)]
    if not all(sides) or why_not_compared(sides[0] + sides[1]):
        return None
    ours, peer = (min(side, key=lambda case: median_time(case, phase) or 0) for side in sides)
    return Match(ours, peer, phase, time_ratio(quiet_times(peer, phase), quiet_times(ours, phase)))
