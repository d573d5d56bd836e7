"""Which case of a result to fit again, and with which setting."""

from typing import Any

from mlbench.errors import InputError
from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.experiment.search.tuned import Tuned
from mlbench.report.naming import Names, library_title, row_title
from mlbench.results.analysis.answer import find_answer, pooled_members, usual_sample
from mlbench.results.analysis.recommendation import at_full_size, recommend, scored
from mlbench.results.record import CaseResult, Result
from mlbench.wording import listed, quoted, suggestion

_MOST_LISTED = 20
_MOST_MEMBERS = 12


def choose_case(result: Result, row: str | None) -> tuple[CaseResult, str]:
    """The recommended row, or the one that `row` names by its title, label or algorithm. With it
    comes its title."""
    cases = [one for one in scored(at_full_size(result.rows)) if one.task_entry.is_supervised]
    if not cases:
        raise InputError("none of its rows has a score on a target, so none can predict.")
    names = Names(result)
    titles = {case.key: _title(case, names, len(result.datasets) > 1) for case in cases}
    if row is None and (answer := find_answer(result)):
        cases = [answer.best]
    elif row is None and all(case.is_yardstick for case in cases) and result.rows[len(cases) :]:
        raise InputError(
            "no model in it has a score, apart from guessing. Run it again for longer."
        )
    elif row is None:
        found = recommend(result)
        is_one_contest = len({(case.dataset, case.metric) for case in cases}) == 1
        if found and is_one_contest:
            best = found[0].best
            cases = [one for one in [best, *found[0].tied] if one.key[:2] == best.key[:2]]
    else:
        cases = _named(row, cases, titles, names)
    if len({case.key[:2] for case in cases}) > 1:
        cause = "it has no single recommendation" if row is None else f"{quoted(row)} is ambiguous"
        choices = listed((titles[case.key] for case in cases), _MOST_LISTED)
        raise InputError(f"{cause}. Give --row one of {choices}.")
    chosen = min(cases, key=lambda case: (case.library not in OWN_LIBRARIES, case.score))
    return chosen, titles[chosen.key]


def _title(case: CaseResult, names: Names, is_study: bool) -> str:
    """It tells the case from every other that can be chosen."""
    words = [names.row(case)]
    words += [f"in {library_title(case)}"] * (case.library not in OWN_LIBRARIES)
    return " ".join(words + [f"on {case.dataset}"] * is_study)


def _named(
    row: str, cases: list[CaseResult], titles: dict[Any, str], names: Names
) -> list[CaseResult]:
    """From the most exact kind of name to the least."""
    for name_of in (
        lambda case: titles[case.key],
        lambda case: case.label,
        names.row,
        row_title,
        lambda case: case.algorithm,
    ):
        if found := [case for case in cases if name_of(case).casefold() == row.strip().casefold()]:
            return found
    choices = [*titles.values(), *(case.label for case in cases)]
    every = f"Choose from {listed(titles.values(), _MOST_LISTED)}."
    raise InputError(
        f"no row with a score is called {quoted(row)}. {suggestion(row, choices, every)}"
    )


def tuning_of(case: CaseResult) -> Tuned | None:
    """What its races chose. A blend pools the heaviest members of all its folds."""
    tuned = usual_sample(case).tuned
    if not (tuned and case.is_blend):
        return tuned
    members = pooled_members(case)[:_MOST_MEMBERS]
    total = sum(one.weight for one in members)
    members = [one.model_copy(update={"weight": one.weight / total}) for one in members]
    return tuned.model_copy(update={"members": members})
