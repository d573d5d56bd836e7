"""A comparison of two runs, for a terminal or a pull request."""

from collections import Counter

from mlbench.report.content.model import Cell, Column, Content, Paragraph, Table, TableRow, columns
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.gate.change import FALSE_ALARM_RATE, Change, Verdict
from mlbench.results.gate.comparison import Comparison, Finding


def describe_comparison(comparison: Comparison, verdict_first: bool) -> list[Content]:
    """A pull request is read from the top, and a terminal from the bottom."""
    headings = [Column("case"), *columns("fit", "predict", "n", numeric=True), Column("verdict")]
    grouped = [TableRow(_cells(f), f.case.experiment, f.reasons) for f in comparison.findings]
    rows = [TableRow([Cell(r.group), *r.cells, Cell("; ".join(r.notes))]) for r in grouped]
    narrow = [[Table(headings, grouped)]]
    table = Table([Column("experiment"), *headings, Column("why")], rows, narrow=narrow)
    notes = Paragraph.of([*comparison.notes, _legend(comparison)], role="note")
    verdict = Paragraph([], _summary(comparison), "verdict")
    return [verdict, table, notes] if verdict_first else [table, notes, verdict]


def _cells(finding: Finding) -> list[Cell]:
    ratios = _ratio(finding.changes.get("fit")), _ratio(finding.changes.get("predict"))
    samples = Cell(str(finding.samples or ""), finding.samples)
    verdict = Cell(
        finding.verdict.value, emphasis="alarm" if finding.verdict.is_regression else None
    )
    return [Cell(finding.case.title), *ratios, samples, verdict]


def _ratio(change: Change | None) -> Cell:
    if change is None:
        return Cell()
    interval = "{:.2f}–{:.2f}".format(*change.interval) if change.interval else ""
    return Cell(f"{change.ratio:.2f}×", change.ratio, interval)


def _legend(comparison: Comparison) -> str:
    rules = comparison.rules
    if rules.ignore_times:
        return "Times were ignored. Errors, objectives and work counts were compared."
    time = "time" if rules.paired else "median time"
    return (
        f"New {time} over old, with its {CONFIDENCE:.0%} interval, from n "
        f"{'processes' if rules.paired else 'repeats'} a side. Slower means by over "
        f"{100 * rules.threshold:g}%, and significant at {FALSE_ALARM_RATE:.0%} over all the cases."
    )


def _summary(comparison: Comparison) -> str:
    counts = Counter(finding.verdict for finding in comparison.findings)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    outcome = {0: "No regression", 1: "Regression", 3: "Undecided"}[comparison.exit_code()]
    blind = sum(finding.is_blind for finding in comparison.findings)
    unforgiven = f" A side could not run {blind}, which --allow-inconclusive does not forgive."
    return f"{outcome}: {tally or 'no case ran'}.{unforgiven if blind else ''}"
