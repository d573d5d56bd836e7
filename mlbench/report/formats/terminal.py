"""Text for a terminal. A table takes the first of its arrangements that fits the page.

rich's tables have no cells that span columns, so each row is a table, and all share their widths.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, zip_longest

import rich.table
from rich.console import Console, JustifyMethod
from rich.text import Text

from mlbench.report.content.model import Cell, Column, Content, Paragraph, Table, TableRow
from mlbench.wording import printable

_STYLES = {None: "", "strong": "bold", "alarm": "bold red"}
_LEAST_LABEL_WIDTH = 12
_LEAST_TEXT_WIDTH = 24
_FACT_NAME_WIDTH = 13
_UNLIMITED_WIDTH = 1_000_000  # or rich would squeeze the columns
_CONSOLE = Console()

# A cell, and the columns that it lies across.
_Placed = tuple[Cell, range]


def render_terminal(content: Sequence[Content], page: int) -> Text:
    blocks = []
    for part in content:
        if isinstance(part, Table):
            blocks += [grid.lines() for grid in _first_to_fit(part, page)]
        elif isinstance(part, Paragraph):
            blocks.append(_paragraph(part, page))
    return Text("\n\n").join(Text("\n").join(lines) for lines in blocks if lines)


def _paragraph(paragraph: Paragraph, page: int) -> list[Text]:
    if paragraph.role == "facts":
        facts = (f"  {line.label:{_FACT_NAME_WIDTH}}{line.text}" for line in paragraph.lines)
        return [Text(printable(line)) for line in (paragraph.heading, *facts)]
    lines = _wrapped(paragraph.heading, page, "bold")
    for line in paragraph.lines:
        text = f"{line.label} {line.text}" if line.label else line.text
        lines += _wrapped(text, page, _STYLES["alarm" if line.is_alarm else None])
    return lines


def _wrapped(text: str, page: int, style: str, indent: str = "") -> list[Text]:
    wrapper = textwrap.TextWrapper(
        max(page, 20), indent, f"{indent}  ", break_on_hyphens=False, break_long_words=False
    )
    return [Text(line, style) for line in wrapper.wrap(printable(text))]


def _first_to_fit(table: Table, page: int) -> list["_Grid"]:
    """If none does, the last overflows the page: no figure is ever cut."""
    for tables in table.narrow or [[table]]:
        for is_tight in (False, True):
            grids = [_Grid(one, page, is_tight) for one in tables if one.rows]
            if all(grid.excess <= 0 for grid in grids):
                return grids
    return grids


class _Grid:
    """If `is_tight`, intervals go under their figures, text wraps, and a long label gets a line of
    its own. Marks hang in the gap after their column, so that digits line up."""

    def __init__(self, table: Table, page: int, is_tight: bool) -> None:
        self._table = table = _without_empty_columns(table)
        self._page, self._is_tight = page, is_tight
        self._widths, self._gaps = [0] * len(table.columns), []
        for at, (column, after) in enumerate(zip_longest(table.columns, table.columns[1:])):
            marks = max(len(_marks(row.cells[at])) for row in table.rows)
            is_close = marks or (after and column.group and _are_alike(column, after))
            self._gaps.append(marks + (0 if after is None else 1 if is_close else 2))
        self._groups, start = [], 0
        for name, count in table.column_groups():
            self._groups.append((Cell(name, emphasis="strong"), range(start, start + count)))
            start += count
        headings = [Cell(column.heading, emphasis="strong") for column in table.columns]
        self._headings = self._placed(TableRow(headings))
        cells = [one for row in table.rows for one in self._placed(row)]
        for cell, span in sorted(self._groups + self._headings + cells, key=lambda p: len(p[1])):
            needed = max(line.cell_len for line in self._text(cell).split())
            self._widths[span[0]] += max(0, needed - self._room(span))
        for at, column in reversed([*enumerate(table.columns)]):
            if is_tight and not column.is_numeric:
                spare = self._widths[at] - (_LEAST_TEXT_WIDTH if at else _LEAST_LABEL_WIDTH)
                self._widths[at] -= max(0, min(self.excess, spare))

    @property
    def excess(self) -> int:
        return sum(self._widths) + sum(self._gaps) - self._page

    def lines(self) -> list[Text]:
        lines = _wrapped(self._table.caption, self._page, "bold")
        lines += [line for line in self._row(self._groups, "center") if line]
        lines += self._row(self._headings)
        for group, rows in self._table.row_groups():
            lines += _wrapped(group, self._page, "bold")
            for row in rows:
                (label, span), *rest = self._placed(row)
                if self._text(label).cell_len > self._room(span):
                    lines.append(self._text(label))
                    label = Cell()
                lines += self._row([(label, span), *rest])
                for note in row.notes:
                    lines += _wrapped(note, self._page, "dim", indent="   ")
        return lines

    def _room(self, span: range) -> int:
        return sum(self._widths[at] + self._gaps[at] for at in span) - self._gaps[span[-1]]

    def _placed(self, row: TableRow) -> list[_Placed]:
        """As in a spreadsheet, a figure may run over the empty cells to its left."""
        label, columns = row.cells[0], self._table.columns
        placed = [(replace(label, text=f" {label.text}") if row.group else label, range(1))]
        for at, cell in enumerate(row.cells[1:], 1):
            runs_over = _are_alike(columns[at - 1], columns[at]) and not row.cells[at - 1].text
            start = placed.pop()[1].start if runs_over else at
            placed.append((cell, range(start, at + 1)))
        return placed

    def _text(self, cell: Cell) -> Text:
        style = _STYLES[cell.emphasis]
        if cell.interval and self._is_tight:
            return Text.assemble((printable(cell.text), style), (f"\n{cell.interval}", "dim"))
        return Text.assemble((printable(cell.with_interval), style))

    def _row(self, placed: list[_Placed], justify: JustifyMethod | None = None) -> list[Text]:
        grid, texts = rich.table.Table.grid(), []
        for cell, span in placed:
            side: JustifyMethod = "right" if self._table.columns[span[0]].is_numeric else "left"
            grid.add_column(width=self._room(span), justify=justify or side, overflow="fold")
            grid.add_column(width=self._gaps[span[-1]])
            texts += [self._text(cell), Text.assemble((_marks(cell), "yellow"))]
        grid.add_row(*texts)
        options = _CONSOLE.options.update_width(_UNLIMITED_WIDTH)
        rendered = _CONSOLE.render_lines(grid, options, pad=False)
        lines = [Text.assemble(*((s.text, s.style or "") for s in line)) for line in rendered]
        for line in lines:
            line.rstrip()
        return lines


def _without_empty_columns(table: Table) -> Table:
    filled = [any(cell.text for cell in cells) for cells in zip(*(r.cells for r in table.rows))]
    rows = [replace(row, cells=[*compress(row.cells, filled)]) for row in table.rows]
    return replace(table, columns=[*compress(table.columns, filled)], rows=rows)


def _are_alike(left: Column, right: Column) -> bool:
    return left.is_numeric and right.is_numeric and left.group == right.group


def _marks(cell: Cell) -> str:
    """Letters would merge with a word."""
    return f" {cell.marks}" if cell.marks and cell.value is None else cell.marks
