"""A comparison of two runs, for a terminal or a pull request."""

from collections import Counter

from mlbench.report.content.gate.cells import change_cell, figure, group_of, name_of
from mlbench.report.content.gate.settling import ways_to_settle
from mlbench.report.content.model import Cell, Column, Content, Paragraph, Table, TableRow, columns
from mlbench.report.numbers import duration, size
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.gate.change import FALSE_ALARM_RATE, Verdict
from mlbench.results.gate.comparison import Comparison, Finding, FunctionTime
from mlbench.results.gate.rules import Rules
from mlbench.wording import with_and

_HEADINGS = [
    *columns("case", "verdict"),
    Column("n", is_numeric=True),
    Column("measure"),
    *columns("old", "new", "new/old", numeric=True),
]


def describe_comparison(comparison: Comparison, is_for_a_page: bool) -> list[Content]:
    """A pull request is read from the top and has room for reasons. A terminal is read from the
    bottom, and puts them under their rows."""
    findings, rules = comparison.findings, comparison.rules
    rows = [row for finding in findings for row in _rows(finding, comparison, is_for_a_page)]
    profiles = [_profile(finding, is_for_a_page) for finding in findings if finding.profile]
    notes = [*comparison.notes, _legend(rules), *[_PROFILE_LEGEND] * bool(profiles)]
    rest: list[Content] = [*profiles, Paragraph.of(notes, role="note")]
    verdict = Paragraph([], _summary(comparison), "verdict")
    if is_for_a_page:
        return [verdict, Table([Column("experiment"), *_HEADINGS, Column("why")], rows), *rest]
    return [Table(_HEADINGS, rows), *rest, verdict]


def _rows(finding: Finding, comparison: Comparison, is_for_a_page: bool) -> list[TableRow]:
    """One for each measure. The verdict stands beside the measure that has the gravest."""
    case, verdict = finding.case, finding.verdict
    figures = [
        [
            Cell(measure),
            *(Cell(figure(side, measure, case), side) for side in (change.old, change.new)),
            change_cell(change, change.verdict.is_regression),
        ]
        for measure, change in sorted(finding.changes.items(), key=lambda one: one[1].verdict.rank)
    ]
    heads = [
        Cell(case.title),
        Cell(verdict.value, emphasis="alarm" if verdict.is_regression else None),
        Cell(str(finding.samples or ""), finding.samples),
    ]
    first, *others = figures or [[Cell()] * 4]
    lines = [heads + first, *([Cell()] * len(heads) + line for line in others)]
    group, reasons = group_of(case), finding.reasons + ways_to_settle(finding, comparison)
    if is_for_a_page:
        top = TableRow([Cell(group), *lines[0], Cell("; ".join(reasons))])
        return [top, *(TableRow([Cell(), *line, Cell()]) for line in lines[1:])]
    return [*(TableRow(line, group) for line in lines[:-1]), TableRow(lines[-1], group, reasons)]


_PROFILE_LEGEND = (
    "The profiles are of separate runs, on one thread, which no verdict depends on. A function's "
    "time is its own and that of the libraries that it calls."
)


def _profile(finding: Finding, is_for_a_page: bool) -> Table:
    headings = [Column("function"), *columns("old", "new", "change", "calls", numeric=True)]
    rows = [TableRow(_function_cells(one), notes=[one.file]) for one in finding.profile]
    if is_for_a_page:
        headings.append(Column("file"))
        rows = [TableRow([*row.cells, *map(Cell, row.notes)]) for row in rows]
    return Table(headings, rows, f"Where the time went: {name_of(finding.case)}")


def _function_cells(function: FunctionTime) -> list[Cell]:
    name = function.name
    if function.edited:
        name = f"{name}, with the edited {with_and(function.edited)}"
    sign = "+" if function.growth >= 0 else "−"
    return [
        Cell(name),
        *(Cell(duration(seconds) if seconds else "", seconds) for seconds in function.seconds),
        Cell(sign + duration(abs(function.growth)), function.growth),
        Cell(" → ".join(f"{calls:,}" for calls in dict.fromkeys(function.calls))),
    ]


def _legend(rules: Rules) -> str:
    if rules.ignore_times:
        return "Times and memory were ignored. Errors, objectives and work counts were compared."
    source = "processes" if rules.paired else "repeats"
    return (
        f"Each ratio has its {CONFIDENCE:.0%} interval, from n {source} a side. Slower means by "
        f"over {100 * rules.threshold:g}%, and larger means a peak of memory that grew by over "
        f"{100 * rules.memory_threshold:g}% and {size(round(rules.memory_floor))}. Either is "
        f"significant at {FALSE_ALARM_RATE:.0%} over all the cases."
    )


def _summary(comparison: Comparison) -> str:
    counts = Counter(finding.verdict for finding in comparison.findings)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    outcome = {0: "No regression", 1: "Regression", 3: "Undecided"}[comparison.exit_code()]
    blind = sum(finding.is_blind for finding in comparison.findings)
    unforgiven = f" A side could not run {blind}, which --allow-inconclusive does not forgive."
    return f"{outcome}: {tally or 'no case ran'}.{unforgiven if blind else ''}"
