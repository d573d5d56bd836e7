"""The main table: one line a row, with the libraries side by side and then our speed-ups."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from mlbench.experiment.config.model import FASTEST
from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.metrics.registry import METRIC_NAMES, METRICS, Metric, four_decimals
from mlbench.peers.registry import find_library
from mlbench.report import numbers
from mlbench.report.content import prose
from mlbench.report.content.model import Cell, Column, Sentence, Table, TableRow
from mlbench.report.content.remarks import remarks, search_remarks
from mlbench.report.naming import Names, library_title, row_title
from mlbench.report.numbers import duration, number_cell, speedup_cell
from mlbench.results.analysis.recommendation import contests, scored
from mlbench.results.analysis.speedup import OURS, Speedup, speedups
from mlbench.results.analysis.timing import Phase, median_time
from mlbench.results.record import NOT_STARTED, CaseResult, Result

_PUBLISHED_MARK = "†"
_TROUBLE = {
    "budget": "over budget",
    "memory": "out of memory",
    "failed": "failed",
    "skipped": "skipped",
}
# A group of columns: what it holds, and whose.
_Group = tuple[str, str]
_FIGURES, _SPEEDUP, _PUBLISHED = "figures", "speed-up", "published"


def main_table(result: Result) -> Table:
    return _MainTable(result).table()


def trouble_cell(case: CaseResult, result: Result, marks: str) -> Cell:
    """In place of the figures of a case that has none."""
    trouble = _TROUBLE.get(case.status, f"> {case.stopped_after or result.config.timeout:g} s")
    trouble = "not started" if case.reason == NOT_STARTED else trouble
    return Cell(trouble, marks=marks, emphasis="alarm" if trouble == "failed" else None)


class _MainTable:
    """Imported classes share our columns, apart from scikit-learn's when that has its own."""

    def __init__(self, result: Result) -> None:
        self._result, self._names = result, Names(result)
        absent = prose.absent_libraries(result)
        self._cases = cases = [c for c in result.rows if c.library not in absent and c.has_run]
        present = {case.library for case in cases} - {*OWN_LIBRARIES}
        order = dict.fromkeys([*result.config.libraries, *sorted(present)])
        self._peers = [name for name in order if name in present]
        own = {library_title(case) for case in cases if self._library(case) == OURS}
        self._own_title = "mlbench" if "mlbench" in own else own.pop() if len(own) == 1 else ""
        supervised = [case for case in cases if case.task_entry.is_supervised]
        self._phases: list[Phase] = ["fit", "predict"] if supervised else ["fit"]
        self._metric = _heading_metric(supervised or cases)
        self._best = {case.key for contest in contests(result) for case in _best_of(contest)}
        self._general = {name: self._remarks_on_all_of(name) for name in self._peers}
        self._marks: dict[str, str] = {}

    def table(self) -> Table:
        rows = []
        for _, group in itertools.groupby(self._cases, lambda case: case.experiment):
            title = self._title(experiment := list(group))
            for _, cases in itertools.groupby(experiment, lambda case: case.label):
                rows.append((title, *self._row(list(cases))))
        published = self._result.published.columns if self._result.published else ()
        order = [(_FIGURES, name) for name in (OURS, *self._peers)]
        order += [(_SPEEDUP, name) for name in (*self._peers, FASTEST, OURS)]
        order += [(_PUBLISHED, name) for name in published]
        shown = [group for group in order if any(group in cells for *_, cells in rows)]
        columns = {group: self._columns(group, shown) for group in shown}
        lines = [
            TableRow(
                [label, *(c for g in shown for c in own.get(g, [Cell()] * len(columns[g])))], t
            )
            for t, label, own in rows
        ]
        return Table(
            [Column("", title="algorithm"), *itertools.chain(*columns.values())],
            lines,
            footnotes=self._footnotes(lines, shown),
            description=prose.description(self._result, self._metric),
        )

    def _library(self, case: CaseResult) -> str:
        if case.algorithm.startswith("sklearn.") and "sklearn" in self._peers:
            return "sklearn"
        return OURS if case.library in OWN_LIBRARIES else case.library

    def _remarks_on_all_of(self, library: str) -> list[str]:
        each = [case.notes for case in self._cases if case.library == library and case.measured]
        return [one for one in each[0] if all(one in notes for notes in each)] if each[1:] else []

    def _title(self, cases: list[CaseResult]) -> str:
        metrics = list(dict.fromkeys(case.metric_entry.title for case in cases))
        title = self._names.group(cases[0])
        return (
            title
            if metrics == [self._metric.title]
            else f"{title} ({' or '.join(metrics)})".strip()
        )

    def _row(self, cases: list[CaseResult]) -> tuple[Cell, dict[_Group, list[Cell]]]:
        cases.sort(key=lambda case: [OURS, *self._peers].index(self._library(case)))
        said, home = search_remarks(cases), library_title(cases[0])
        if self._library(cases[0]) == OURS and home != self._own_title:
            said.insert(0, f"comes from {home}")
        label = Cell(row_title(cases[0]), marks=self._mark(said))
        cells = {(_FIGURES, self._library(case)): self._figures(case) for case in cases}
        for name, found in sorted(speedups(cases[0], self._result).items()):
            cells[_SPEEDUP, name] = self._speedup(cases[0], found)
        return label, cells | self._published(cases[0])

    def _figures(self, case: CaseResult) -> list[Cell]:
        said = [one for one in remarks(case) if one not in self._general.get(case.library, ())]
        marks = self._mark(said)
        if not case.measured:
            return [*[Cell()] * len(self._phases), trouble_cell(case, self._result, marks)]
        score = Cell(numbers.score(case), case.shown_score, marks=marks)
        times = [number_cell(median_time(case, phase), duration) for phase in self._phases]
        return [*times, replace(score, emphasis="best") if case.key in self._best else score]

    def _speedup(self, case: CaseResult, found: Speedup) -> list[Cell]:
        cells = [speedup_cell(getattr(found, phase), False) for phase in self._phases]
        if found.at_least is not None:
            cells[-1] = Cell(f"> {numbers.factor(found.at_least)}× in all", found.at_least)
        elif found.withheld:
            cells[-1] = Cell(found.withheld)
        if found.rival.label != case.label and not found.withheld:
            is_named = case.against or found.rival.library in OWN_LIBRARIES
            rival = row_title(found.rival) if is_named else "the peer's fastest variant"
            last = max(at for at, cell in enumerate(cells) if cell.text)
            cells[last] = replace(cells[last], marks=self._mark([f"speed-up over {rival}"]))
        return cells

    def _mark(self, said: Iterable[str]) -> str:
        """One number a cell, however much there is to say of it."""
        text = "; ".join(said)
        return text and self._marks.setdefault(text, str(len(self._marks) + 1))

    def _published(self, case: CaseResult) -> dict[_Group, list[Cell]]:
        published, experiments = self._result.published, self._result.config.experiments
        has_own_data = any(e.data for e in experiments if e.name == case.configured_experiment)
        if not published or has_own_data or case.rows:
            return {}
        return {
            (_PUBLISHED, name): [
                *(number_cell(getattr(found, phase), duration) for phase in self._phases),
                number_cell(found.error, four_decimals),
            ]
            for name in published.columns
            if (found := published.find(name, case.algorithm, case.params))
        }

    def _columns(self, group: _Group, shown: list[_Group]) -> list[Column]:
        kind, name = group
        if kind == _PUBLISHED:
            title = name + _PUBLISHED_MARK
        elif kind == _FIGURES:
            title = self._own_title if name == OURS else find_library(name).title
        elif name in (OURS, FASTEST):
            title = "over fastest" if name == FASTEST else "over own row"
        else:
            title = f"over {find_library(name).title}"
        if kind == _SPEEDUP and name != FASTEST and [g[0] for g in shown].count(kind) == 1:
            title = _SPEEDUP
        headings = [*self._phases, *[self._metric.heading] * (kind != _SPEEDUP)]
        part = "" if group == (_FIGURES, OURS) else name
        return [Column(heading, True, title, part=part) for heading in headings]

    def _footnotes(self, rows: list[TableRow], shown: list[_Group]) -> list[Sentence]:
        notes = [Sentence(text, mark) for text, mark in self._marks.items()]
        if any(cell.text == numbers.TIE for row in rows for cell in row.cells[1:]):
            notes.append(Sentence(f"{numbers.TIE}: no clear difference"))
        for name, said in self._general.items():
            notes += [Sentence(f"{find_library(name).title}: {'; '.join(said)}")] * bool(said)
        if (published := self._result.published) and any(kind == _PUBLISHED for kind, _ in shown):
            source = f"({published.hardware}) and not compared: {published.credit}"
            notes.append(Sentence(f"from other hardware {source}", _PUBLISHED_MARK))
        return notes + prose.caveats(self._result)


def _heading_metric(cases: list[CaseResult]) -> Metric:
    """The one that they share, or else their task's default. With no case, no table is shown."""
    if len({case.metric for case in cases}) == 1:
        return cases[0].metric_entry
    return METRICS[cases[0].task_entry.default_metric if cases else METRIC_NAMES[0]]


def _best_of(contest: list[CaseResult]) -> list[CaseResult]:
    """Those that show the best score, unless all do."""
    cases = scored(contest)
    best = min(cases, key=lambda case: case.score or 0, default=None)
    winners = [case for case in cases if best and numbers.score(case) == numbers.score(best)]
    return winners if len(winners) < len(cases) else []
