"""The figures that are one flag away: intervals, ties, memory, work, setups and settings."""

from mlbench.metrics.registry import six_digits
from mlbench.report import numbers
from mlbench.report.content.model import Cell, Column, Sentence, Table, TableRow, columns
from mlbench.report.content.tuned.settings import attempts_table, spelled
from mlbench.report.naming import Names, case_title, library_title, row_title
from mlbench.report.numbers import number_cell, speedup_cell
from mlbench.results.analysis.accuracy import (
    TEST_NAMES,
    paired_test,
    score_interval,
    tied_with_best,
)
from mlbench.results.analysis.ranks import leagues, standings
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.analysis.speedup import speedups
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import CaseResult, Result

# A case, and the cells that follow its name and library.
_Line = tuple[CaseResult, list[Cell]]


def details(result: Result) -> list[Table]:
    measured = [case for case in result.rows if case.measured]
    tried = [_trial(case) for case in result.cases if case.setting and case.has_run]
    cost_columns = [*columns("memory", "objective", numeric=True), Column("work")]
    trial_columns = [*columns("time", "validation", numeric=True), Column("setting")]
    return [
        _scores(result),
        _speedups(result),
        *_ranks(result),
        _table(result, "Memory and work", cost_columns, list(map(_costs, measured))),
        _setups(result),
        _table(result, "Settings searched", trial_columns, tried),
        attempts_table(result),
    ]


def _table(
    result: Result, caption: str, figures: list[Column], lines: list[_Line], note: str = ""
) -> Table:
    names = Names(result)
    rows = [
        TableRow([Cell(row_title(case)), Cell(library_title(case)), *cells], names.group(case))
        for case, cells in lines
    ]
    notes = [Sentence(note)] * bool(note)
    return Table([*columns("algorithm", "library"), *figures], rows, caption, "detail", notes)


def _scores(result: Result) -> Table:
    tied, lines = tied_with_best(result), []
    for case in result.rows:
        if case.measured and case.task_entry.is_supervised:
            ends = "–".join(map(case.metric_entry.format, score_interval(case, result) or ()))
            score = Cell(numbers.score(case), case.shown_score, ends)
            lines.append((case, [score, Cell("yes" * (case.key in tied))]))
    tests = dict.fromkeys(TEST_NAMES[paired_test(c, result)] for c, _ in lines if c.key in tied)
    note = f"tied: too close to tell from the best ({' or '.join(tests)}, {1 - CONFIDENCE:.0%})"
    caption = f"Scores, with {CONFIDENCE:.0%} intervals"
    return _table(
        result, caption, [Column("score", True), Column("tied")], lines, note * bool(tests)
    )


def _speedups(result: Result) -> Table:
    names, rows = Names(result), []
    for case in result.rows:
        for _, found in sorted(speedups(case, result).items()):
            if found.fit:
                is_same_row = found.rival.label == case.label
                rival = library_title(found.rival) if is_same_row else case_title(found.rival)
                ratios = speedup_cell(found.fit), speedup_cell(found.predict)
                rows.append(
                    TableRow([Cell(row_title(case)), *ratios, Cell(rival)], names.group(case))
                )
    headings = [Column("algorithm"), *columns("fit", "predict", numeric=True), Column("over")]
    notes = [Sentence("an interval needs --repeats 2 or more")] * (result.config.repeats == 1)
    return Table(headings, rows, f"Speed-ups, with {CONFIDENCE:.0%} intervals", "detail", notes)


def _ranks(result: Result) -> list[Table]:
    """Unlike a study's matrix, these rank every library's copy of an algorithm."""
    names, tables = Names(result), []
    for league in leagues(result):
        rows = []
        for one in sorted(standings(league, result), key=lambda one: one.by_score):
            titles = Cell(names.row(one.cases[0])), Cell(library_title(one.cases[0]))
            rows.append(TableRow([*titles, number_cell(one.by_score), number_cell(one.by_time)]))
        ranks = columns(league[0][0].metric_entry.title, "time", numeric=True)
        if len(league) > len({cases[0].key[:2] for cases in league}):
            caption = f"Mean ranks over {len(league[0])} datasets, in every library"
            tables.append(Table(columns("algorithm", "library") + ranks, rows, caption, "detail"))
    return tables


def _costs(case: CaseResult) -> _Line:
    counts = (f"{name.replace('_', ' ')} {count:,}" for name, count in (case.work or {}).items())
    memory = number_cell(case.peak_memory_bytes, numbers.size)
    return case, [memory, number_cell(case.objective, six_digits), Cell(", ".join(counts))]


def _setups(result: Result) -> Table:
    """A worker that had to be restarted chooses afresh, so a case may have several rows."""
    found = [
        (case, dict(items))
        for case in result.rows
        for items in dict.fromkeys(tuple(one.chosen.items()) for one in case.samples if one.chosen)
    ]
    fullest_first = sorted((chosen for _, chosen in found), key=len, reverse=True)
    names = list(dict.fromkeys(name for chosen in fullest_first for name in chosen))
    lines = [(case, [Cell(chosen.get(name, "")) for name in names]) for case, chosen in found]
    return _table(result, "The quickest setup that was found for each", columns(*names), lines)


def _trial(case: CaseResult) -> _Line:
    setting = spelled(case.setting or {})
    if not case.measured:
        return case, [Cell(), Cell(case.status), Cell(setting)]
    seconds = number_cell(median_time(case, "total") or 0, numbers.duration)
    return case, [seconds, Cell(numbers.score(case), case.shown_score), Cell(setting)]
