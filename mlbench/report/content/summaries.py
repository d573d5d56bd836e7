"""The small tables under the main one: ranks, growth, and best against best."""

from mlbench.report.content.advice import Names
from mlbench.report.content.model import Cell, Column, Table, TableRow, columns
from mlbench.report.numbers import duration, number_cell, speedup_cell
from mlbench.results.analysis.best_vs_best import best_against_best
from mlbench.results.analysis.ranks import Standing, mean_ranks
from mlbench.results.analysis.scaling import Axis, curves
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import Result


def summaries(result: Result) -> list[Table]:
    ranks = [_ranks(league, Names(result)) for league in mean_ranks(result)]
    return [*ranks, _growth(result, "rows"), _growth(result, "threads"), _best(result)]


def _ranks(league: list[Standing], names: Names) -> Table:
    rows = []
    for one in league:
        ranks = number_cell(one.by_score), number_cell(one.by_time)
        rows.append(TableRow([Cell(names.of(one.case)), *ranks, number_cell(one.finished, str)]))
    figures = columns(league[0].case.metric_entry.title, "time", "finished", numeric=True)
    caption = f"Mean ranks over {league[0].datasets} datasets (1 is best; unfinished ranks last)"
    return Table([Column("algorithm"), *figures], rows, caption)


def _growth(result: Result, axis: Axis) -> Table:
    rows = []
    for curve in curves(result, axis):
        least, most = getattr(curve.cases[0], axis), getattr(curve.cases[-1], axis)
        exponents = number_cell(curve.exponent("fit")), number_cell(curve.exponent("predict"))
        cells = [Cell(curve.cases[0].title), Cell(f"{least:,}–{most:,}", least), *exponents]
        rows.append(TableRow(cells, curve.context))
    meaning = "1 is linear" if axis == "rows" else "-1 is perfect"
    caption = f"Growth exponent: time goes as {axis} to this power ({meaning})"
    figures = columns(axis, "fit", "predict", numeric=True)
    return Table([Column("algorithm"), *figures], rows, caption)


def _best(result: Result) -> Table:
    rows = []
    for match in best_against_best(result):
        ours, peer, phase = match.ours, match.peer, match.phase
        cells = []
        for name, case in (ours.label, ours), (f"{peer.library} {peer.label}", peer):
            cells += [Cell(name), number_cell(median_time(case, phase) or 0, duration)]
        group = f"{ours.experiment} ({'fit' if phase == 'fit' else 'fit + predict'})"
        rows.append(TableRow([*cells, speedup_cell(match.speedup)], group))
    time = Column("time", True)
    caption = "The same answer: our best variant against the fastest peer of any variant"
    return Table(
        [Column("ours"), time, Column("peer"), time, Column("speed-up", True)], rows, caption
    )
