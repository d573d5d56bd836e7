"""Ways to draw a sheet, from the widest to one that fits any number of libraries."""

from collections import Counter

from mlbench.report import figures
from mlbench.report.grid import Banner, Caption, Cell, Grid, Line
from mlbench.report.sheet import Block, Entry, Row, Sheet
from mlbench.results.analysis.speedup import Speedup

_ENTRY_GAPS = [2, 1, 1, 0]  # fit, predict, error, marks


def _headings(*names: str) -> list[Cell]:
    return [Cell(name, style="bold") for name in names]


def _entry_headings(sheet: Sheet) -> list[Cell]:
    return _headings("fit", "predict", sheet.score_heading, "")


def _trimmed(grid: Grid, sheet: Sheet, entries: int, speedup_columns: tuple[int, ...] = ()) -> Grid:
    """Without the columns for predictions, if there are none. Those of the speed-up are counted
    from the end of the entries."""
    if "predict" not in sheet.phases:
        end = 1 + len(_ENTRY_GAPS) * entries
        grid.remove({*range(2, end, len(_ENTRY_GAPS)), *(end + at for at in speedup_columns)})
    return grid


def _label(text: str, indent: int = 1) -> Cell:
    return Cell(" " * indent + text, align="<")


def _title(block: Block) -> Cell:
    return Cell(block.title, align="<", style="bold")


def _versus(against: str | None) -> str:
    return f"vs {against}" if against else ""


def _entry_cells(entry: Entry | None, margins: bool = True) -> list[Cell]:
    if entry is None:
        return [Cell(span=4)]
    marks = Cell(entry.marks, align="<", style="yellow")
    if entry.trouble:
        marks = Cell(f" {entry.marks}".rstrip(), align="<", style="yellow")
        return [
            Cell(entry.trouble, span=3, style="red" if entry.trouble == "failed" else ""),
            marks,
        ]
    if entry.is_objective:
        return [Cell(entry.fit), Cell(entry.score, span=2), marks]
    score = f"{entry.score} {entry.margin * margins}".strip()
    return [Cell(entry.fit), Cell(entry.predict), Cell(score), marks]


def _speedup_cells(speedup: Speedup | None, intervals: bool) -> list[Cell]:
    if (text := figures.in_place_of_ratios(speedup) if speedup else "") or speedup is None:
        return [Cell(text, span=4 if intervals else 2, align="^")]
    cells = []
    for ratio in (speedup.fit, speedup.predict):
        cells.append(Cell(figures.speedup(ratio), style="bold"))
        cells += [Cell(figures.bracketed(ratio), align="<", style="dim")] * intervals
    return cells


def _side_by_side_headings(sheet: Sheet, columns: list[str]) -> tuple[list[Cell], list[Cell]]:
    top, bottom = [Cell()], [Cell()]
    for name in columns:
        top += [Cell(name, span=3, align="^", style="bold"), Cell()]
        bottom += _entry_headings(sheet)
    return top, bottom


def _figures(row: Row, columns: list[str], margins: bool = True) -> list[Cell]:
    return [
        _label(row.label),
        *(c for name in columns for c in _entry_cells(row.entries.get(name), margins)),
    ]


def _margins(row: Row, columns: list[str]) -> list[Line]:
    margins = [row.entries[name].margin if name in row.entries else "" for name in columns]
    cells = [cell for text in margins for cell in (Cell(text, span=3, style="dim"), Cell())]
    return [[Cell(), *cells]] if any(margins) else []


def _captions(row: Row) -> list[Line]:
    return [Caption(text) for text in row.captions]


def _has_speedups(sheet: Sheet) -> bool:
    return any(row.speedup for block in sheet.blocks for row in block.rows)


def plain(sheet: Sheet, columns: list[str]) -> Grid:
    """The libraries side by side, with no speed-up."""
    grid = Grid([0, *_ENTRY_GAPS * len(columns)])
    grid.lines += _side_by_side_headings(sheet, columns)
    for block in sheet.blocks:
        if rows := [row for row in block.rows if row.entries.keys() & columns]:
            grid.lines.append(Banner(_title(block)))
        for row in rows:
            grid.lines += [_figures(row, columns), *_captions(row)]
    return _trimmed(grid, sheet, len(columns))


def wide(sheet: Sheet, columns: list[str]) -> Grid:
    """One line a row."""
    if not _has_speedups(sheet):
        return plain(sheet, columns)
    grid = Grid([0, *_ENTRY_GAPS * len(columns), 2, 1, 1, 1, 2])
    top, bottom = _side_by_side_headings(sheet, columns)
    grid.lines.append([*top, Cell("speed-up", span=4, align="^", style="bold")])
    against = Cell("against", align="<", style="bold")
    grid.lines.append([*bottom, *_headings("fit", "", "predict", ""), against])
    for block in sheet.blocks:
        grid.lines.append(Banner(_title(block)))
        for row in block.rows:
            against = Cell(row.speedup.against if row.speedup else "", align="<")
            grid.lines.append(
                [*_figures(row, columns), *_speedup_cells(row.speedup, True), against]
            )
            grid.lines += _captions(row)
    return _trimmed(grid, sheet, len(columns), (2, 3))


def compact(sheet: Sheet, columns: list[str], margins_inline: bool) -> Grid:
    """Intervals, and what a speed-up is against, go under the row."""
    if not _has_speedups(sheet):
        return plain(sheet, columns)
    grid = Grid([0, *_ENTRY_GAPS * len(columns), 1, 1])
    top, bottom = _side_by_side_headings(sheet, columns)
    grid.lines.append([*top, Cell("speed-up", span=2, align="^", style="bold")])
    grid.lines.append([*bottom, *_headings("fit", "predict")])
    for block in sheet.blocks:
        counts = Counter(row.speedup.against for row in block.rows if row.speedup)
        usual = next(iter(counts), None)
        grid.lines.append(Banner(_title(block), Cell(_versus(usual))))
        for row in block.rows:
            cells = _figures(row, columns, margins_inline)
            grid.lines.append([*cells, *_speedup_cells(row.speedup, False)])
            grid.lines += [] if margins_inline else _margins(row, columns)
            if row.speedup:
                grid.lines += _second_line(row.speedup, usual, len(columns))
            grid.lines += _captions(row)
    return _trimmed(grid, sheet, len(columns), (1,))


def _second_line(speedup: Speedup, usual: str | None, libraries: int) -> list[Line]:
    against = _versus(speedup.against if speedup.against != usual else None)
    fit, predict = figures.interval(speedup.fit), figures.interval(speedup.predict)
    if not (fit or predict):
        return [Banner(right=Cell(against, style="dim"))] if against else []
    up_to_fit = Cell(
        f"{against}  {fit}".strip(), span=2 + len(_ENTRY_GAPS) * libraries, style="dim"
    )
    return [[up_to_fit, Cell(predict, style="dim")]]


def stacked(sheet: Sheet, columns: list[str]) -> Grid:
    """A line for each library, under the row's label."""
    grid = Grid([0, *_ENTRY_GAPS, 2, 1, 1, 1])
    if _has_speedups(sheet):
        grid.lines.append([Cell(span=5), Cell("speed-up", span=4, align="^", style="bold")])
    speedup_headings = _headings("fit", "", "predict", "") if _has_speedups(sheet) else []
    grid.lines.append([Cell(), *_entry_headings(sheet), *speedup_headings])
    for block in sheet.blocks:
        grid.lines.append(Banner(_title(block)))
        for row in block.rows:
            against = row.speedup.against if row.speedup else None
            grid.lines.append(Banner(_label(row.label), Cell(_versus(against))))
            for name in filter(row.entries.__contains__, columns):
                entry = row.entries[name]
                same = entry.speedup if entry.speedup and entry.speedup.against == against else None
                cells = [*_entry_cells(entry), *_speedup_cells(same, True)]
                grid.lines.append([_label(entry.library, indent=3), *cells])
            grid.lines += _captions(row)
    return _trimmed(grid, sheet, 1, (2, 3))
