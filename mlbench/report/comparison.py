"""A comparison of two runs, for a terminal or a pull request."""

import textwrap
from collections import Counter

from mlbench.report.grid import Banner, Caption, Cell, Grid
from mlbench.report.markdown import escape
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.gate.change import FALSE_ALARM_RATE, Change, Verdict
from mlbench.results.gate.comparison import Comparison, Finding
from mlbench.wording import printable

_HEADINGS = ["case", "fit", "predict", "n", "verdict"]
_ALIGNS = "<>>><"


def render_text(comparison: Comparison, width: int) -> str:
    grid, experiment = Grid([0, 2, 2, 2, 2]), None
    grid.lines.append(_cells(_HEADINGS))
    for finding in comparison.findings:
        if finding.case.experiment != experiment:
            experiment = finding.case.experiment
            grid.lines.append(Banner(Cell(experiment, align="<")))
        grid.lines.append(_cells([f" {finding.case.title}", *_figures(finding)]))
        grid.lines += [Caption(reason) for reason in finding.reasons]
    lines = [line.plain for line in grid.render(width)]
    closing = [*comparison.notes, _legend(comparison), _summary(comparison)]
    wrapped = [
        textwrap.fill(
            printable(text), max(width, 20), break_long_words=False, break_on_hyphens=False
        )
        for text in closing
    ]
    return "\n".join([*lines, "", *wrapped])


def render_markdown(comparison: Comparison) -> str:
    rows = [["experiment", *_HEADINGS, "why"], [":--", ":--", "--:", "--:", "--:", ":--", ":--"]]
    for finding in comparison.findings:
        *figures, verdict = _figures(finding)
        names = map(escape, (finding.case.experiment, finding.case.title))
        verdict = f"**{verdict}**" if finding.verdict.is_regression else verdict
        rows.append([*names, *figures, verdict, escape("; ".join(finding.reasons))])
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    notes = "  \n".join(map(escape, [*comparison.notes, _legend(comparison)]))
    return "\n\n".join([f"**{_summary(comparison)}**", table, notes])


def _cells(texts: list[str]) -> list[Cell]:
    return [Cell(text, align=align) for text, align in zip(texts, _ALIGNS)]


def _figures(finding: Finding) -> list[str]:
    ratios = _ratio(finding.changes.get("fit")), _ratio(finding.changes.get("predict"))
    return [*ratios, str(finding.samples or ""), finding.verdict.value]


def _ratio(change: Change | None) -> str:
    if change is None:
        return ""
    interval = " ({:.2f}–{:.2f})".format(*change.interval) if change.interval else ""
    return f"{change.ratio:.2f}×{interval}"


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
