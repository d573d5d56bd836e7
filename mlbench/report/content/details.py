"""The figures that are one flag away: memory, objective, work, peers' setups, grids' settings."""

from mlbench.experiment.search.grids import describe_setting
from mlbench.metrics.registry import six_digits
from mlbench.report import numbers
from mlbench.report.content.model import Cell, Column, Table, TableRow, columns
from mlbench.report.numbers import number_cell
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import CaseResult, Result


def details(result: Result) -> list[Table]:
    costs = [_costs(case) for case in result.rows if case.measured]
    tried = [_trial(case) for case in result.cases if case.setting and case.has_run]
    cost_columns = [*columns("memory", "objective", numeric=True), Column("work")]
    trial_columns = [*columns("time", "validation", numeric=True), Column("setting")]
    return [
        _table("Memory and work", cost_columns, costs),
        _setups(result),
        _table("Settings searched", trial_columns, tried),
    ]


def _table(caption: str, figures: list[Column], rows: list[TableRow]) -> Table:
    return Table([*columns("algorithm", "library"), *figures], rows, caption, "detail")


def _row(case: CaseResult, *cells: Cell) -> TableRow:
    names = Cell(case.setting_of or case.label), Cell(case.library)
    return TableRow([*names, *cells], case.experiment)


def _costs(case: CaseResult) -> TableRow:
    counts = (f"{name.replace('_', ' ')} {count:,}" for name, count in (case.work or {}).items())
    memory = number_cell(case.peak_memory_bytes, numbers.size)
    return _row(case, memory, number_cell(case.objective, six_digits), Cell(", ".join(counts)))


def _setups(result: Result) -> Table:
    """A worker that had to be restarted chooses afresh, so a case may have several rows."""
    found = [
        (case, dict(items))
        for case in result.rows
        for items in dict.fromkeys(tuple(one.chosen.items()) for one in case.samples if one.chosen)
    ]
    fullest_first = sorted((chosen for _, chosen in found), key=len, reverse=True)
    names = list(dict.fromkeys(name for chosen in fullest_first for name in chosen))
    rows = [_row(case, *(Cell(chosen.get(name, "")) for name in names)) for case, chosen in found]
    return _table("How the peers ran", columns(*names), rows)


def _trial(case: CaseResult) -> TableRow:
    setting = ", ".join(describe_setting({key: one}) for key, one in (case.setting or {}).items())
    if not case.measured:
        return _row(case, Cell(), Cell(case.status), Cell(setting))
    seconds = number_cell(median_time(case, "total") or 0, numbers.duration)
    return _row(case, seconds, Cell(numbers.score(case), case.shown_score), Cell(setting))
