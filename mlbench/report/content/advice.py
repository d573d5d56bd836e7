"""The recommendation that closes a report, in sentences."""

from collections import Counter

from mlbench.report import numbers
from mlbench.report.content.model import Paragraph
from mlbench.results.analysis.recommendation import Recommendation, recommend, total_seconds
from mlbench.results.analysis.timing import is_busy
from mlbench.results.record import CaseResult, Result
from mlbench.wording import with_and

_MOST_NAMED = 4


class Names:
    """A case's title, with its experiment where the title alone would be ambiguous."""

    def __init__(self, result: Result) -> None:
        variants = {(case.configured_experiment, case.title) for case in result.rows}
        self._uses = Counter(title for _, title in variants)

    def of(self, case: CaseResult) -> str:
        is_clear = self._uses[case.title] == 1
        return case.title if is_clear else f"{case.title} in {case.configured_experiment}"

    def listed(self, cases: list[CaseResult]) -> str:
        names = [self.of(case) for case in cases]
        if len(names) > _MOST_NAMED + 1:
            names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
        return with_and(names)


def advice(result: Result) -> list[Paragraph]:
    found, names, margin = recommend(result), Names(result), result.config.margin
    return [
        Paragraph.of(_sentences(one, margin, names), _heading(one.best, len(found) > 1), "verdict")
        for one in found
    ]


def _heading(case: CaseResult, is_one_of_several: bool) -> str:
    heading = f"Recommendation for {case.dataset}" if is_one_of_several else "Recommendation"
    return heading + (f", at {case.rows:,} rows" if case.rows else "")


def _figures(case: CaseResult) -> str:
    score = f"{case.metric_entry.title} {numbers.score(case)}"
    return score if is_busy(case) else f"{score} in {numbers.duration(total_seconds(case))}"


def _sentences(found: Recommendation, margin: float, names: Names) -> list[str]:
    best, fastest, metric = found.best, found.fastest, found.best.metric_entry
    first = f"{best.task_entry.best_title}: {names.of(best)}, {_figures(best)}."
    if found.tied:
        first += f" It is a tie with {names.listed(found.tied)}."
    within = f"{100 * margin:g}%" if metric.is_relative else f"{margin:g}".removeprefix("0") or "0"
    second = f"Fastest within {within} of its {metric.title}: "
    if fastest is None:
        second += "not known, as the machine was busy."
    elif fastest is best:
        second += f"{names.of(best)} itself."
    else:
        gain = numbers.factor(total_seconds(best) / max(total_seconds(fastest), 1e-9))
        is_clear = bool(best.grid) == bool(fastest.grid) and all(
            best is not c for c in found.as_fast
        )
        second += f"{names.of(fastest)}, {_figures(fastest)}{f', {gain}× as fast' * is_clear}."
    if found.as_fast:
        second += f" Its time is a tie with {names.listed(found.as_fast)}."
    sentences = [first, second]
    guessing = best.task_entry.yardstick.action if best.task_entry.yardstick else ""
    if any(case.is_yardstick for case in [best, *found.tied]):
        sentences.append(f"No model is clearly better than always {guessing}.")
    if any(case.is_yardstick for case in found.unfinished):
        sentences.append(f"{guessing.capitalize()} did not run, so these may be no better.")
    if found.unfinished:
        sentences.append(
            f"Not compared, for lack of time or memory: {names.listed(found.unfinished)}."
        )
    return sentences
