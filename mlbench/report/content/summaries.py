"""The small tables under the main one: growth, and best against best."""

from mlbench.report.content.model import Cell, Column, Table, TableRow, columns
from mlbench.report.naming import Names, case_title, row_title
from mlbench.report.numbers import duration, number_cell, speedup_cell
from mlbench.results.analysis.best_vs_best import best_against_best
from mlbench.results.analysis.scaling import Axis, curves
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import Result


def summaries(result: Result) -> list[Table]:
    return [_growth(result, "rows"), _growth(result, "threads"), _best(result)]


def _growth(result: Result, axis: Axis) -> Table:
    rows, names = [], Names(result)
    for curve in curves(result, axis):
        least, most = getattr(curve.cases[0], axis), getattr(curve.cases[-1], axis)
        exponents = number_cell(curve.exponent("fit")), number_cell(curve.exponent("predict"))
        cells = [Cell(case_title(curve.fixed)), Cell(f"{least:,}–{most:,}", least), *exponents]
        rows.append(TableRow(cells, names.group(curve.fixed)))
    meaning = "1 is linear" if axis == "rows" else "-1 is perfect"
    caption = f"Growth exponent: time goes as {axis} to this power ({meaning})"
    figures = columns(axis, "fit", "predict", numeric=True)
    return Table([Column("algorithm"), *figures], rows, caption)


def _best(result: Result) -> Table:
    rows, names = [], Names(result)
    for match in best_against_best(result):
        ours, peer, phase = match.ours, match.peer, match.phase
        cells = []
        for name, case in (row_title(ours), ours), (case_title(peer), peer):
            cells += [Cell(name), number_cell(median_time(case, phase) or 0, duration)]
        group = f"{names.group(ours)} ({'fit' if phase == 'fit' else 'fit + predict'})".strip()
        rows.append(TableRow([*cells, speedup_cell(match.speedup, False)], group))
    time = Column("time", True)
    caption = "The same answer: our best variant against the fastest peer of any variant"
    return Table(
        [Column("ours"), time, Column("peer"), time, Column("speed-up", True)], rows, caption
    )
