"""The answer of a tuned run: the row that the inner folds chose, and an honest score for it.

Under cross-validation each fold makes a choice of its own. If they differ, the row that did best
overall was picked with the help of every row, and its score would flatter it. So the answer is then
the blend. Without one, the score is that of each fold's own choice.
"""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass

from mlbench.experiment.planning.case import Case
from mlbench.experiment.search.tuned import Member
from mlbench.results.analysis.accuracy import paired_test, score_interval
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.analysis.recommendation import contests, scored
from mlbench.results.record import CaseResult, Measurement, Result, Sample


@dataclass(frozen=True)
class Answer:
    """`ranked` has the tuned rows in the order of choice. `chosen` is the first of them, or has the
    sample of each split's own choice. `margin` is how far off its score on fresh rows may be."""

    ranked: list[CaseResult]
    chosen: CaseResult
    margin: float | None
    guess: CaseResult | None
    beats_guessing: bool

    @property
    def best(self) -> CaseResult:
        return self.ranked[0]


def find_answer(result: Result) -> Answer | None:
    """None unless the run is one contest, in which all but guessing was tuned in one race."""
    found = contests(result)
    if len(found) != 1 or len(found[0]) != len(result.rows):
        return None
    models = [case for case in found[0] if not case.is_yardstick]
    if not all(case.tune and case.experiment == models[0].experiment for case in models):
        return None
    if not (raced := [case for case in scored(models) if case.races]):
        return None
    count = min(len(case.whole_repeats) for case in raced)
    ranked = sorted(raced, key=lambda case: statistics.fmean(map(_loss, case.samples[:count])))
    picks = [min(ranked, key=lambda case: _loss(case.samples[at])) for at in range(count)]
    blends = [case for case in ranked if case.is_blend and pooled_members(case)[1:]]
    if blends and len({case.key for case in picks}) > 1:
        picks = [blends[0]] * count
        ranked.sort(key=lambda case: case is not blends[0])
    is_one_row = all(case is ranked[0] for case in picks)
    chosen = ranked[0] if is_one_row else _joined(picks)
    guesses = [case for case in scored(found[0]) if case.is_yardstick]
    guess = min(guesses, key=lambda case: case.score or 0, default=None)
    margin = _margin(chosen, result)
    return Answer(ranked, chosen, margin, guess, _is_clearly_better(chosen, guess, result))


def _margin(case: CaseResult, result: Result) -> float | None:
    """A score on fresh rows is as noisy as this one, which doubles the variance of their gap. The
    interval over folds is that wide already."""
    if not (ends := score_interval(case, result)):
        return None
    return max(abs(end - (case.shown_score or 0)) for end in ends) * (1 if case.folds else 2**0.5)


def _loss(sample: Sample) -> float:
    return (sample.tuned and sample.tuned.loss) or math.inf


def _joined(picks: list[CaseResult]) -> CaseResult:
    chosen = CaseResult(**picks[0].model_dump(include=set(Case.model_fields)), status="ok")
    for at, case in enumerate(picks):
        chosen.add(Measurement(fit_seconds=case.fit_seconds[at], sample=case.samples[at]))
    return chosen


def _is_clearly_better(case: CaseResult, guess: CaseResult | None, result: Result) -> bool:
    test = paired_test(case, result)
    if not (guess and (case.score or 0) < (guess.score or 0)):
        return False
    return test is not None and test(case, guess) < 1 - CONFIDENCE


def usual_sample(case: CaseResult) -> Sample:
    """Of a search: one whose setting won most often, and of those the best on its inner folds."""
    won = [sample.setting for sample in case.whole_repeats]
    return min(case.whole_repeats, key=lambda one: (-won.count(one.setting), _loss(one)))


def pooled_members(blend: CaseResult) -> list[Member]:
    """The mean of the blends that its splits chose, the heaviest member first."""
    alike = defaultdict(list)
    for sample in blend.whole_repeats:
        for member in sample.tuned.members if sample.tuned else ():
            alike[member.label, repr(member.params), member.rows].append(member)
    weights = {key: sum(one.weight for one in same) for key, same in alike.items()}
    total = sum(weights.values()) or 1
    return [
        alike[key][0].model_copy(update={"weight": weights[key] / total})
        for key in sorted(alike, key=lambda key: -weights[key])
    ]
