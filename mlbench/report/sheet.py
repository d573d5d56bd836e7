"""A result arranged as the table that every layout draws: experiments, rows and entries."""

import itertools
import string
from dataclasses import dataclass, field

from mlbench.experiment.config.published import Figures
from mlbench.experiment.planning.case import OWN_LIBRARIES
from mlbench.report import figures
from mlbench.report.captions import caption
from mlbench.results.analysis.accuracy import margin, tied_with_best
from mlbench.results.analysis.speedup import Speedup, speedup
from mlbench.results.analysis.timing import is_busy, median_time
from mlbench.results.record import NOT_STARTED, CaseResult, Result

PUBLISHED_MARK = "†"
TIE_MARK = "*"
CAPPED = "stopped at its iteration cap"
BUSY = "busy: other programs slowed it, so its times are not compared. Run it again"

_SHORT_HEADINGS = {"balanced error": "bal.err"}
_TROUBLE = {
    "budget": "over budget",
    "memory": "out of memory",
    "failed": "failed",
    "skipped": "skipped",
}


@dataclass
class Entry:
    """One library in one row. `trouble` stands in place of the figures."""

    library: str = ""
    fit: str = ""
    predict: str = ""
    score: str = ""
    margin: str = ""
    is_objective: bool = False
    trouble: str = ""
    marks: str = ""
    speedup: Speedup | None = None
    case: CaseResult | None = None


@dataclass
class Row:
    """`speedup` is that of our own entry, or else of the first that has one."""

    label: str
    entries: dict[str, Entry] = field(default_factory=dict)
    captions: list[str] = field(default_factory=list)
    speedup: Speedup | None = None


@dataclass
class Block:
    title: str
    rows: list[Row]


def speedup_of(case: CaseResult, result: Result) -> Speedup | None:
    if case.setting is not None:
        return None
    config = result.config
    baseline = next(
        (e.baseline for e in config.experiments if e.name == case.configured_experiment), None
    )
    experiment = [other for other in result.rows if other.experiment == case.experiment]
    return speedup(case, experiment, baseline, config.timeout)


def remarks(case: CaseResult) -> list[str]:
    """What a reader must know before trusting the case's figures."""
    if not case.measured:
        return [case.reason] if case.reason and case.status != "timeout" else []
    capped = [CAPPED] if case.converged is False else []
    unfinished = ["not all repeats ran"] if case.status == "partial" else []
    return [*[BUSY] * is_busy(case), *capped, *case.notes, *unfinished]


def absent_libraries(result: Result) -> dict[str, str]:
    """Those whose cases were all skipped for one reason. They get a sentence, not a column."""
    absent = {}
    for library in dict.fromkeys(case.library for case in result.cases):
        cases = [case for case in result.rows if case.library == library]
        same = all((case.status, case.reason) == ("skipped", cases[0].reason) for case in cases)
        if same and library not in OWN_LIBRARIES:
            absent[library] = cases[0].reason or ""
    return absent


class Sheet:
    """`notes` maps each remark to its letter. Our own rows and imported ones share a column.

    `phases` has no `predict` if no row has a prediction.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        absent = absent_libraries(result)
        cases = [case for case in result.rows if case.library not in absent and case.has_run]
        present = {case.library for case in cases}
        own = " / ".join(library for library in OWN_LIBRARIES if library in present)
        self._column = {name: own if name in OWN_LIBRARIES else name for name in present}
        order = [*OWN_LIBRARIES, *result.config.libraries, *sorted(present)]
        self.columns = list(dict.fromkeys(self._column[name] for name in order if name in present))
        self.phases = (
            ["fit", "predict"] if any(one.task == "classify" for one in cases) else ["fit"]
        )
        metrics = {figures.METRIC_NAMES[case.metric] for case in cases}
        others = metrics - {"objective"} or metrics
        self.metric = next(iter(others)) if len(others) == 1 else "error"
        self.score_heading = _SHORT_HEADINGS.get(self.metric, self.metric)
        self.tied = tied_with_best(result)
        self.notes: dict[str, str] = {}
        self.blocks = [
            self._block(list(experiment))
            for _, experiment in itertools.groupby(cases, lambda case: case.experiment)
        ]
        shown = {column for block in self.blocks for row in block.rows for column in row.entries}
        published = result.published.columns if result.published else {}
        marked = [name + PUBLISHED_MARK for name in published]
        self.published_columns = [name for name in marked if name in shown]

    def shown(self, cells: list[str]) -> list[str]:
        """Cells for fit, predict and one more, without the second if it has no column."""
        return cells if "predict" in self.phases else cells[::2]

    def captions(self) -> list[str]:
        return [
            f"{block.title}, {row.label}: {text}."
            for block in self.blocks
            for row in block.rows
            for text in row.captions
        ]

    def _block(self, cases: list[CaseResult]) -> Block:
        title = cases[0].experiment
        if len(self._result.datasets) > 1 and f", on {cases[0].dataset}" not in title:
            title += f", on {cases[0].dataset}"
        metrics = dict.fromkeys(figures.METRIC_NAMES[case.metric] for case in cases)
        if metrics.keys() != {self.metric}:
            shown = " or ".join(metrics)
            title += f" ({shown})" if self.metric in metrics else f" ({shown}, not {self.metric})"
        rows = itertools.groupby(cases, lambda case: case.label)
        return Block(title, [self._row(list(row)) for _, row in rows])

    def _row(self, cases: list[CaseResult]) -> Row:
        cases.sort(key=lambda case: self.columns.index(self._column[case.library]))
        row = Row(cases[0].label, {self._column[case.library]: self._entry(case) for case in cases})
        leading = cases[:1] if cases[0].library in OWN_LIBRARIES else cases
        speedups = (row.entries[self._column[case.library]].speedup for case in leading)
        row.speedup = next(filter(None, speedups), None)
        row.captions = [text for case in cases if (text := caption(case, self._result.rows))]
        published, experiments = self._result.published, self._result.config.experiments
        has_own_data = any(
            one.data for one in experiments if one.name == cases[0].configured_experiment
        )
        if published and not (has_own_data or cases[0].rows):
            for name in published.columns:
                if found := published.find(name, cases[0].algorithm, cases[0].params):
                    row.entries[name + PUBLISHED_MARK] = _published_entry(name, found)
        return row

    def _entry(self, case: CaseResult) -> Entry:
        entry = Entry(case.library, marks="".join(sorted(map(self._letter, remarks(case)))))
        entry.case = case
        if not case.measured:
            entry.trouble = _TROUBLE.get(case.status, f"> {self._result.config.timeout:g} s")
            entry.trouble = "not started" if case.reason == NOT_STARTED else entry.trouble
            return entry
        entry.fit = _duration(median_time(case, "fit"))
        entry.predict = _duration(median_time(case, "predict"))
        entry.is_objective = case.task == "cluster"
        entry.score = figures.score(case)
        if (half_width := margin(case)) is not None:
            entry.margin = f"±{figures.share(half_width)}"
        entry.marks = TIE_MARK * (case.key in self.tied) + entry.marks
        entry.speedup = speedup_of(case, self._result)
        return entry

    def _letter(self, remark: str) -> str:
        letters, count = string.ascii_letters, len(self.notes)
        return self.notes.setdefault(remark, letters[count] if count < 52 else f"[{count + 1}]")


def _duration(seconds: float | None) -> str:
    return "" if seconds is None else figures.duration(seconds)


def _published_entry(name: str, found: Figures) -> Entry:
    error = "" if found.error is None else figures.share(found.error)
    return Entry(name + PUBLISHED_MARK, _duration(found.fit), _duration(found.predict), error)
