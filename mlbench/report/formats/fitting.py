"""Split a table that is too wide into several that each keep one line a row."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

from mlbench.report.content.model import Table


def pieces(table: Table, fits: Callable[[Table], bool]) -> list[Table]:
    """The first has the caption, and the last the footnotes. Empty columns are left out."""
    filled = [any(cell.text for cell in cells) for cells in zip(*(r.cells for r in table.rows))]
    table, groups = _with_columns(table, filled), list[list[str]]()
    for part in dict.fromkeys(column.part for column in table.columns if column.part):
        if groups and fits(_piece(table, [*groups[-1], part], is_first=len(groups) == 1)):
            groups[-1].append(part)
        else:
            groups.append([part])
    found = [_piece(table, parts, parts is groups[0]) for parts in groups] or [table]
    found[1:] = [replace(one, caption="") for one in found[1:]]
    return [*(replace(one, footnotes=()) for one in found[:-1]), found[-1]]


def _piece(table: Table, parts: list[str], is_first: bool) -> Table:
    """A later piece has only the rows that it says something new about."""
    is_new = [column.part in parts for column in table.columns]
    rows = [r for r in table.rows if is_first or any(c.text for c in compress(r.cells, is_new))]
    kept = [column.part in ("", *parts) for column in table.columns]
    return _with_columns(replace(table, rows=rows), kept)


def _with_columns(table: Table, kept: list[bool]) -> Table:
    rows = [replace(row, cells=[*compress(row.cells, kept)]) for row in table.rows]
    return replace(table, columns=[*compress(table.columns, kept)], rows=rows)
