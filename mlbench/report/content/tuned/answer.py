"""A tuned run's report opens with what to use, and then has one line for each family."""

from mlbench.report import numbers
from mlbench.report.content import prose
from mlbench.report.content.advice import left_unfinished
from mlbench.report.content.main_table import trouble_cell
from mlbench.report.content.model import (
    Cell,
    Column,
    Paragraph,
    Sentence,
    Table,
    TableRow,
    columns,
)
from mlbench.report.content.remarks import fewest_rows, remarks
from mlbench.report.content.tuned.settings import in_a_sentence, members_of, winning_words
from mlbench.report.naming import Names
from mlbench.results.analysis.answer import Answer
from mlbench.results.analysis.recommendation import STOPPED, scored, total_seconds
from mlbench.results.analysis.timing import median_time, why_not_compared
from mlbench.results.record import CaseResult, Result
from mlbench.wording import counted, with_and

_MUCH_FASTER, _FAR_AHEAD = 5, 0.2
_MOST_NAMED = 3


def headline(result: Result, answer: Answer) -> Paragraph:
    names, best, guess = Names(result), answer.best, answer.guess
    metric, name = best.metric_entry, _name(best, result)
    score = f"{metric.title} {numbers.score(answer.chosen)}"
    if answer.margin is not None:
        score += f" ± {numbers.like_score(answer.margin, answer.chosen)}"
    if guess is None:
        lines = [f"Use {name}: {score}."]
    elif answer.beats_guessing:
        lines = [f"Use {name}: {score}, where guessing scores {numbers.score(guess)}."]
    else:
        yardstick = best.task_entry.yardstick
        assert yardstick
        lines = [
            f"No model is clearly better than always {yardstick.describe(guess.params)}.",
            f"The best is {name}: {score}, where guessing scores {numbers.score(guess)}.",
        ]
    if answer.chosen is not best:
        lines.append("The folds chose different models, and that score is of each one's choice.")
    if rows := fewest_rows(best):
        lines.append(f"It was cut down to {rows:,} rows, so a larger budget may do better.")
    if waiting := sum(not case.has_run for case in result.rows if case.races):
        lines.append(f"The run stopped early, and {counted(waiting, 'row')} might be better.")
    if guess is None or answer.beats_guessing:
        lines += [_beside(other, best, names) for other in _alternatives(answer)]
    stopped = [one for one in result.rows if one.status in STOPPED and not one.tuned_in]
    return Paragraph.of([*lines, *left_unfinished(stopped, names)], role="verdict")


def no_answer(result: Result) -> Paragraph:
    """For a run in which every tuned row ran out of time."""
    raced = [case for case in result.rows if case.races]
    is_short = any(one.status == "budget" for one in raced) and not scored(raced)
    advice = "No model finished within the budget. Starting up takes a few seconds: raise --budget."
    return Paragraph.of([advice] * is_short, role="verdict")


def _name(case: CaseResult, result: Result) -> str:
    if not case.is_blend:
        return in_a_sentence(Names(result).row(case))
    titles = list(members_of(case, result))
    if len(titles) == 1:
        return f"a blend of {titles[0]} models"
    rest = len(titles) - _MOST_NAMED
    return f"a blend of {with_and([*titles[:_MOST_NAMED], *[f'{rest} more'] * (rest > 0)])}"


def _alternatives(answer: Answer) -> list[CaseResult]:
    """The best single model if the answer is a blend, one that turned out far better, and the best
    that is much faster still."""
    singles = [case for case in answer.ranked if not case.is_blend]
    if not singles:
        return []
    found, top = singles[:1] * answer.best.is_blend, min(singles, key=lambda one: one.score or 0)
    if (top.score or 0) < (1 - _FAR_AHEAD) * (answer.best.score or 0) and top not in found:
        found.append(top)
    limit, guess = total_seconds(singles[0]) / _MUCH_FASTER, answer.guess
    quick = (one for one in singles if total_seconds(one) <= limit and not fewest_rows(one))
    useful = [one for one in quick if not guess or (one.score or 0) < (guess.score or 0)]
    useful = [one for one in useful[:1] if one not in found]
    return found + useful * (not why_not_compared([answer.best, *useful]))


def _beside(other: CaseResult, best: CaseResult, names: Names) -> str:
    gap = (other.score or 0) - (best.score or 0)
    shown = numbers.like_score(abs(gap), best)
    standing = f"is {shown} {'behind' if gap > 0 else 'ahead on the held-out rows'}"
    standing = standing if shown.strip("0.") else "is as good"
    gain = total_seconds(best) / max(total_seconds(other), 1e-9)
    is_faster = gain >= 1.5 and not why_not_compared([best, other])
    speed = f", and {numbers.factor(gain)}× as fast" * is_faster
    return f"{names.row(other)}{' alone' * best.is_blend} {standing}{speed}."


def family_table(result: Result, answer: Answer) -> Table:
    """The best score first, and the blend last."""
    names, marks = Names(result), dict[str, str]()
    cases = [case for case in result.rows if case.has_run and not case.tuned_in]
    cases.sort(key=lambda case: (case.is_blend, not case.measured, case.score or 0))
    rows = []
    for case in cases:
        mark = (text := "; ".join(remarks(case))) and marks.setdefault(text, str(len(marks) + 1))
        label = Cell(names.row(case), emphasis="strong" if case is answer.best else None)
        if not case.measured:
            rows.append(TableRow([label, Cell(), Cell(), trouble_cell(case, result, mark), Cell()]))
            continue
        score = Cell(numbers.score(case), case.shown_score, marks=mark)
        times = (median_time(case, "fit"), median_time(case, "predict"))
        cells = [numbers.number_cell(seconds, numbers.duration) for seconds in times]
        rows.append(TableRow([label, score, *cells, Cell(winning_words(case, result))]))
    metric = answer.best.metric_entry
    figures = columns(metric.heading, "fit", "predict", numeric=True)
    notes = [Sentence(text, mark) for text, mark in marks.items()]
    return Table(
        [Column("", title="algorithm"), *figures, Column("settings")],
        rows,
        footnotes=[*notes, *prose.caveats(result), *map(Sentence, _on_the_choice(answer))],
        description=prose.description(result, metric).removesuffix(" The best score is bold."),
    )


def _on_the_choice(answer: Answer) -> list[str]:
    is_second = any(_is_ahead(case, answer.best) for case in scored(answer.ranked))
    return ["the answer was chosen on the training rows, and not by these scores"] * is_second


def _is_ahead(case: CaseResult, best: CaseResult) -> bool:
    return (case.score or 0) < (best.score or 0) and numbers.score(case) != numbers.score(best)
