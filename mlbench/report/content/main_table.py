"""The main table: a row an algorithm, with the libraries side by side and a speed-up."""

import itertools
import string
from dataclasses import replace

from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.metrics.registry import METRIC_NAMES, METRICS, Metric, four_decimals
from mlbench.report import numbers
from mlbench.report.content.model import Cell, Column, Table, TableRow, columns
from mlbench.report.content.remarks import caption, remarks
from mlbench.report.numbers import duration, number_cell, speedup_cell
from mlbench.results.analysis.accuracy import margin, tied_with_best
from mlbench.results.analysis.speedup import Speedup, speedup
from mlbench.results.analysis.timing import Phase, median_time, times
from mlbench.results.record import NOT_STARTED, CaseResult, Result

PUBLISHED_MARK = "†"
TIE_MARK = "*"

_SPEEDUP = "speed-up"
_TROUBLE = {
    "budget": "over budget",
    "memory": "out of memory",
    "failed": "failed",
    "skipped": "skipped",
}


def speedup_of(case: CaseResult, result: Result) -> Speedup | None:
    if case.setting is not None:
        return None
    config = result.config
    baseline = next(
        (e.baseline for e in config.experiments if e.name == case.configured_experiment), None
    )
    experiment = [other for other in result.rows if other.experiment == case.experiment]
    return speedup(case, experiment, baseline, config.timeout)


def absent_libraries(result: Result) -> dict[str, str]:
    """Those whose cases were all skipped for one reason. They get a sentence, not a column."""
    absent = {}
    for library in dict.fromkeys(case.library for case in result.cases):
        cases = [case for case in result.rows if case.library == library]
        same = all((case.status, case.reason) == ("skipped", cases[0].reason) for case in cases)
        if same and library not in OWN_LIBRARIES:
            absent[library] = cases[0].reason or ""
    return absent


class MainTable:
    """The `table`, and what the sentences under it must explain.

    `letters` maps each remark to its mark. Our own rows and imported ones share their columns.
    A row's speed-up is that of our own case, or else of the first that has one.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        absent = absent_libraries(result)
        cases = [case for case in result.rows if case.library not in absent and case.has_run]
        present = {case.library for case in cases}
        own = " / ".join(library for library in OWN_LIBRARIES if library in present)
        self._group = {name: own if name in OWN_LIBRARIES else name for name in present}
        order = [*OWN_LIBRARIES, *result.config.libraries, *sorted(present)]
        self._measured = [*dict.fromkeys(self._group[name] for name in order if name in present)]
        supervised = [case for case in cases if case.task_entry.is_supervised]
        self._phases: list[Phase] = ["fit", "predict"] if supervised else ["fit"]
        self._metric = _heading_metric(supervised or cases)
        self.tied = tied_with_best(result)
        self.letters: dict[str, str] = {}
        self.speedups: list[Speedup] = []
        self._flat_rows: list[TableRow] = []
        self._rows: list[tuple[TableRow, dict[str, list[Cell]]]] = []
        for _, group in itertools.groupby(cases, lambda case: case.experiment):
            title = self._title(experiment := list(group))
            for _, row in itertools.groupby(experiment, lambda case: case.label):
                self._add_row(title, list(row))
        names = result.published.columns if result.published else {}
        shown = {group for _, groups in self._rows for group in groups}
        self.published = [name + PUBLISHED_MARK for name in names if name + PUBLISHED_MARK in shown]
        self.table = self._arranged()

    def _title(self, cases: list[CaseResult]) -> str:
        title = cases[0].experiment
        if len(self._result.datasets) > 1 and f", on {cases[0].dataset}" not in title:
            title += f", on {cases[0].dataset}"
        metrics = dict.fromkeys(case.metric_entry.title for case in cases)
        shown, usual = " or ".join(metrics), self._metric.title
        if shown != usual:
            title += f" ({shown})" if usual in metrics else f" ({shown}, not {usual})"
        return title

    def _add_row(self, title: str, cases: list[CaseResult]) -> None:
        cases.sort(key=lambda case: self._measured.index(self._group[case.library]))
        label, groups, notes = Cell(cases[0].label), {}, []
        speedups = [speedup_of(case, self._result) for case in cases]
        for case, found in zip(cases, speedups):
            groups[self._group[case.library]] = figures = self._figures(case)
            own_notes = [*filter(None, [caption(case, self._result.rows)])]
            notes += own_notes
            cells = [label, Cell(case.library), *figures, *self._speedup(found)]
            self._flat_rows.append(TableRow(cells, title, own_notes))
        for name, figures in self._published(cases[0]).items():
            groups[name] = figures
            cells = [label, Cell(name), *figures, *self._speedup(None)]
            self._flat_rows.append(TableRow(cells, title))
        leading = speedups[:1] if cases[0].library in OWN_LIBRARIES else speedups
        found = next(filter(None, leading), None)
        self.speedups += [found] if found else []
        groups[_SPEEDUP] = self._speedup(found)
        self._rows.append((TableRow([label], title, notes), groups))

    def _figures(self, case: CaseResult) -> list[Cell]:
        marks = "".join(sorted(map(self._letter, remarks(case))))
        if not case.measured:
            trouble = _TROUBLE.get(case.status, f"> {self._result.config.timeout:g} s")
            trouble = "not started" if case.reason == NOT_STARTED else trouble
            cell = Cell(trouble, marks=marks, emphasis="alarm" if trouble == "failed" else None)
            return [*[Cell()] * len(self._phases), cell]
        half_width = margin(case)
        interval = "" if half_width is None else f"±{case.metric_entry.format(half_width)}"
        marks = TIE_MARK * (case.key in self.tied) + marks
        score = Cell(numbers.score(case), case.shown_score, interval, marks)
        return [*(_time(case, phase) for phase in self._phases), score]

    def _letter(self, remark: str) -> str:
        letters, count = string.ascii_letters, len(self.letters)
        return self.letters.setdefault(remark, letters[count] if count < 52 else f"[{count + 1}]")

    def _speedup(self, found: Speedup | None) -> list[Cell]:
        cells = [speedup_cell(getattr(found, phase, None)) for phase in self._phases]
        if found and found.at_least is not None:
            cells[-1] = Cell(f"> {numbers.factor(found.at_least)}× in all", found.at_least)
        elif found and found.busy:
            cells[-1] = Cell("busy")
        return [*cells, Cell(found.against if found else "")]

    def _published(self, case: CaseResult) -> dict[str, list[Cell]]:
        published, experiments = self._result.published, self._result.config.experiments
        has_own_data = any(e.data for e in experiments if e.name == case.configured_experiment)
        if not published or has_own_data or case.rows:
            return {}
        return {
            name + PUBLISHED_MARK: [
                *(number_cell(getattr(found, phase), duration) for phase in self._phases),
                number_cell(found.error, four_decimals),
            ]
            for name in published.columns
            if (found := published.find(name, case.algorithm, case.params))
        }

    def _columns(self, group: str) -> list[Column]:
        if group == _SPEEDUP:
            ratios = [Column(phase, True, group, f"{phase} {group}") for phase in self._phases]
            return [*ratios, Column("against", False, group, "against")]
        score = Column(self._metric.heading, True, group, f"{group} {self._metric.title}".strip())
        return [*(Column(phase, True, group) for phase in self._phases), score]

    def _side_by_side(self, *groups: str) -> Table:
        blank = [Cell()] * (len(self._phases) + 1)
        rows = [
            replace(row, cells=row.cells + [c for name in groups for c in cells.get(name, blank)])
            for row, cells in self._rows
            if cells.keys() & groups
        ]
        return Table([Column("algorithm"), *(c for g in groups for c in self._columns(g))], rows)

    def _arranged(self) -> Table:
        headings = [*columns("algorithm", "library"), *self._columns(""), *self._columns(_SPEEDUP)]
        flat = Table(headings, self._flat_rows)
        whole = self._side_by_side(*self._measured, *self.published, _SPEEDUP)
        measured = self._side_by_side(*self._measured, _SPEEDUP)
        published = self._side_by_side(*self.published)
        below = [replace(published, rows=[replace(row, notes=()) for row in published.rows])]
        narrow = [[whole], [measured, *below], [_brief(measured), *below], [flat], [_brief(flat)]]
        return replace(whole, flat=flat, narrow=narrow)


def _heading_metric(cases: list[CaseResult]) -> Metric:
    """The one that they share, or else their task's default. With no case, no table is shown."""
    if len({case.metric for case in cases}) == 1:
        return cases[0].metric_entry
    return METRICS[cases[0].task_entry.default_metric if cases else METRIC_NAMES[0]]


def _time(case: CaseResult, phase: Phase) -> Cell:
    seconds = times(case, phase)
    spread = f"{duration(min(seconds))}–{duration(max(seconds))}" if len(seconds) > 1 else ""
    return replace(number_cell(median_time(case, phase), duration), aside=spread)


def _brief(table: Table) -> Table:
    """What a speed-up is against, and its intervals, become a note under the row."""
    start = len(table.columns) - table.column_groups()[-1][1]
    rows = []
    for row in table.rows:
        *ratios, against = row.cells[start:]
        named = zip(table.columns[start:], ratios)
        ranges = ", ".join(f"{c.heading} {cell.interval}" for c, cell in named if cell.interval)
        notes = [f"vs {against.text}: {ranges}".removesuffix(": ")] if against.text else []
        cells = row.cells[:start] + [replace(cell, interval="") for cell in ratios]
        rows.append(TableRow(cells, row.group, [*notes, *row.notes]))
    return Table(table.columns[:-1], rows)
