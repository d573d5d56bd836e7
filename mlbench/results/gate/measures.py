"""What is compared between two sides of a case, and how far each figure may move."""

import statistics
from typing import Literal

from mlbench.results.analysis.timing import quiet_times, times
from mlbench.results.gate.change import Change, Pairing, Tolerance, Verdict, judge_change
from mlbench.results.gate.quality import SAME_MACHINE, losses, score_tolerance
from mlbench.results.gate.rules import Rules
from mlbench.results.record import CaseResult

Measure = Literal["fit", "predict", "memory", "score"]
PHASES: tuple[Literal["fit", "predict"], ...] = ("fit", "predict")

# A shorter phase is mostly the noise of the interpreter and the caches.
_LEAST_SECONDS = 1e-3


def costs_to_judge(old: CaseResult, new: CaseResult, rules: Rules) -> list[Measure]:
    """Fit and predict are judged apart, so that a long one cannot hide a change in the other."""

    def larger(measure: Measure) -> float | None:
        sides = [figures(case, measure, rules) for case in (old, new)]
        return max(map(statistics.median, sides)) if all(sides) else None

    lengths = {phase: seconds for phase in PHASES if (seconds := larger(phase)) is not None}
    least = min([_LEAST_SECONDS, max(lengths.values(), default=0)])
    found: list[Measure] = [phase for phase, seconds in lengths.items() if seconds >= least]
    return [*found, "memory"] if (larger("memory") or 0) > rules.memory_floor else found


def figures(case: CaseResult, measure: Measure, rules: Rules) -> list[float]:
    """One a repeat. Paired times feel a busy machine alike, so none of them is left out."""
    match measure:
        case "memory":
            return peaks(case)
        case "score":
            return losses(case.repeats, case.metric_entry)
        case _:
            return (times if rules.paired else quiet_times)(case, measure)


def peaks(case: CaseResult) -> list[float]:
    """Of each repeat, the most memory that any of its folds took."""
    known = (
        [one.peak_memory_bytes for one in repeat if one.peak_memory_bytes is not None]
        for repeat in case.repeats
    )
    return [max(repeat) for repeat in known if repeat]


def judge_measure(
    old: CaseResult, new: CaseResult, measure: Measure, rules: Rules, risk: float
) -> Change:
    match measure:
        case "memory":
            share, floor = rules.memory_threshold, rules.memory_floor
            tolerance = Tolerance(share, floor, Verdict.LARGER, Verdict.SMALLER)
        case "score":
            share, floor = score_tolerance(old, old.metric_entry, SAME_MACHINE)
            tolerance = Tolerance(share, floor, Verdict.WORSE, Verdict.BETTER, may_be_exact=True)
        case _:
            tolerance = Tolerance(rules.threshold)
    before, after = (figures(case, measure, rules) for case in (old, new))
    pairing: Pairing = "trimmed" if rules.trimmed else "paired" if rules.paired else "shared"
    return judge_change(before, after, tolerance, risk, pairing)
