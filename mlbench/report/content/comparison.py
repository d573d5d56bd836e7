"""A comparison of two runs, for a terminal or a pull request."""

from collections import Counter

from mlbench.report.content.model import Cell, Column, Content, Paragraph, Table, TableRow, columns
from mlbench.report.naming import given_name, sweep_words
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.gate.change import FALSE_ALARM_RATE, Change, Verdict
from mlbench.results.gate.comparison import Comparison, Finding
from mlbench.results.record import CaseResult


def describe_comparison(comparison: Comparison, is_for_a_page: bool) -> list[Content]:
    """A pull request is read from the top and has room for reasons. A terminal is read from the
    bottom, and puts them under their rows."""
    headings = [Column("case"), *columns("fit", "predict", "n", numeric=True), Column("verdict")]
    rows = [TableRow(_cells(f), _group(f.case), f.reasons) for f in comparison.findings]
    notes = Paragraph.of([*comparison.notes, _legend(comparison)], role="note")
    verdict = Paragraph([], _summary(comparison), "verdict")
    if not is_for_a_page:
        return [Table(headings, rows), notes, verdict]
    rows = [TableRow([Cell(r.group), *r.cells, Cell("; ".join(r.notes))]) for r in rows]
    return [verdict, Table([Column("experiment"), *headings, Column("why")], rows), notes]


def _group(case: CaseResult) -> str:
    """By the names in the config, which are what a maintainer searches for."""
    is_listed = f", on {case.dataset}" in case.experiment
    return case.experiment if given_name(case) else ", ".join(sweep_words(case, is_listed))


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
    form = "{:.2f}" if change.ratio >= 0.1 else "{:.2g}"
    interval = "–".join(map(form.format, change.interval or ()))
    return Cell(f"{form.format(change.ratio)}×", change.ratio, interval)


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
