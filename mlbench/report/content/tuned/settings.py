"""The settings that won a race, in a few words, and all that were tried."""

from collections import Counter
from typing import Any

from mlbench.experiment.search.grids import describe_setting
from mlbench.report import numbers
from mlbench.report.content.model import Cell, Column, Table, TableRow, columns
from mlbench.report.naming import Names
from mlbench.results.analysis.answer import pooled_members, usual_sample
from mlbench.results.record import CaseResult, Result
from mlbench.wording import counted

_MOST_MEMBERS = 3


def in_a_sentence(title: str) -> str:
    """ "Random forest" loses its capital, and "RBF SVM" keeps its own."""
    return title[0].lower() + title[1:] if title[1:2].islower() else title


def members_of(blend: CaseResult, result: Result) -> dict[str, float]:
    """Each family's share of a blend, the largest first."""
    names, shares = Names(result), Counter[str]()
    rows = {case.label: case for case in result.rows if case.experiment == blend.experiment}
    for member in pooled_members(blend):
        title = names.row(rows[member.label]) if member.label in rows else member.label
        shares.update({in_a_sentence(title): member.weight})
    return dict(shares.most_common())


def winning_words(case: CaseResult, result: Result) -> str:
    if case.is_blend:
        shares = [f"{share:.0%} {name}" for name, share in members_of(case, result).items()]
        if len(shares) == 1:
            [name] = members_of(case, result)
            return counted(len(pooled_members(case)), f"{name} model")
        return ", ".join(shares[:_MOST_MEMBERS] + ["…"] * bool(shares[_MOST_MEMBERS:]))
    if not case.tune:
        return ""
    sample = usual_sample(case)
    setting, work = sample.setting or {}, sample.work or {}
    if "leaves" in work and "iterations" in work:  # a booster has more settings than a line holds
        leaves = setting.get("max_leaf_nodes")
        words = [f"{leaves} leaves" if leaves else "defaults", counted(work["iterations"], "round")]
    else:
        words = [_in_words(key, value) for key, value in setting.items()]
    return ", ".join(filter(None, words))


def _in_words(key: str, value: Any) -> str:
    if key == "n_neighbors":
        return counted(value, "neighbour")
    if key == "min_samples_leaf":
        return f"{counted(value, 'row')} a leaf"
    if key == "max_features":
        return "√ of the columns" if value == "sqrt" else f"{value:.0%} of the columns"
    return f"{key} {value:g}" if isinstance(value, float) else f"{key} {value}"


def attempts_table(result: Result) -> Table:
    """Of each tuned row's first split. A blend lists its members."""
    names, rows = Names(result), []
    for case in result.rows:
        sample = case.samples[0] if case.races and case.measured else None
        if not (sample and sample.tuned):
            continue
        for attempt in sample.tuned.attempts:
            score = numbers.number_cell(attempt.score, case.metric_entry.format)
            rest = [score, numbers.number_cell(attempt.fit_seconds, numbers.duration)]
            cells = [_rows(attempt.rows), *rest, Cell(spelled(attempt.setting))]
            rows.append(TableRow([Cell(), *cells], names.row(case)))
        for member in sample.tuned.members:
            what = Cell(f"{member.label}: {spelled(member.params)}")
            cells = [Cell(f"{member.weight:.0%}"), _rows(member.rows), Cell(), Cell(), what]
            rows.append(TableRow(cells, names.row(case)))
    headings = [Column(""), *columns("rows", "inner score", "fit", numeric=True), Column("setting")]
    first = ", in the first fold" * any(case.folds for case in result.rows if case.races)
    return Table(headings, rows, f"Settings tried on the training rows{first}", "detail")


def _rows(count: int | None) -> Cell:
    return Cell(f"{count:,}", count) if count else Cell("all")


def spelled(setting: dict[str, Any]) -> str:
    return ", ".join(describe_setting({key: one}) for key, one in setting.items()) or "defaults"
