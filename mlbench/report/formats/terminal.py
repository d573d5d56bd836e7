"""Text for a terminal. No figure is ever cut: on too narrow a page, its line runs over.

rich's tables have no cells that span columns, so each row is a table, and all share their widths.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import rich.table
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.text import Text

from mlbench.report.content.model import Cell, Column, Content, Paragraph, Sentence, Table, TableRow
from mlbench.report.formats.fitting import pieces
from mlbench.wording import printable

_STYLES = {None: "", "strong": "bold", "best": "bold", "alarm": "bold red"}
_BEST_MARK = "*"
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# A label that is longer than this may get a line of its own, and other text may wrap.
_LABEL_WIDTH, _TEXT_WIDTH = 21, 14
_FACT_NAME_WIDTH = 13
_UNLIMITED_WIDTH = 1_000_000  # or rich would squeeze the columns
_CONSOLE = Console()

# A cell, and the columns that it lies across.
_Placed = tuple[Cell, range]


def render_terminal(content: Sequence[Content], page: int, has_bold: bool = False) -> Text:
    blocks = []
    for part in content:
        if isinstance(part, Table) and part.rows:
            table = part if has_bold else _with_best_marked(part)
            found = pieces(table, lambda piece: _Grid(piece, page).excess <= 0)
            blocks += [_Grid(piece, page).lines() for piece in found]
        elif isinstance(part, Paragraph):
            blocks.append(_paragraph(part, page))
    return Text("\n\n").join(Text("\n").join(lines) for lines in blocks if lines)


def _with_best_marked(table: Table) -> Table:
    def marked(cell: Cell) -> Cell:
        return replace(cell, marks=_BEST_MARK + cell.marks) if cell.emphasis == "best" else cell

    rows = [replace(row, cells=[*map(marked, row.cells)]) for row in table.rows]
    key = [Sentence("best", _BEST_MARK)] * (rows != table.rows)
    return replace(table, rows=rows, footnotes=[*key, *table.footnotes])


def _paragraph(paragraph: Paragraph, page: int) -> list[Text]:
    if paragraph.role == "facts":
        facts = (f"  {line.label:{_FACT_NAME_WIDTH}}{line.text}" for line in paragraph.lines)
        return [Text(printable(line)) for line in (paragraph.heading, *facts)]
    lines = _wrapped(paragraph.heading, page, "bold")
    return lines + [one for line in paragraph.lines for one in _wrapped(line.text, page, "")]


def _footnotes(notes: Sequence[Sentence], page: int) -> list[Text]:
    """Short ones share a line."""
    lines: list[Text] = []
    for before, note in zip([None, *notes], notes):
        text = f"{note.label.translate(_RAISED)} {note.text}".lstrip()
        first, *rest = _wrapped(text, page, _STYLES["alarm"] if note.is_alarm else "dim")
        # A note on the whole table must not seem to continue a numbered one.
        is_alike = before and (note.label or not before.label) and not note.is_alarm
        if is_alike and lines[-1].cell_len + 3 + first.cell_len <= page:
            first = lines.pop() + "   " + first
        lines += [first, *rest]
    return lines


def _wrapped(text: str, page: int, style: str, indent: str = "") -> list[Text]:
    wrapper = textwrap.TextWrapper(
        max(page, 20), indent, f"{indent}  ", break_on_hyphens=False, break_long_words=False
    )
    return [Text(line, style) for line in wrapper.wrap(printable(text))]


class _Grid:
    """Marks hang in the gap after their column, so that digits line up."""

    def __init__(self, table: Table, page: int) -> None:
        self._table, self._page = table, page
        self._widths, self._gaps = [0] * len(table.columns), []
        for at, (column, after) in enumerate(zip_longest(table.columns, table.columns[1:])):
            marks = max(len(row.cells[at].marks) for row in table.rows)
            is_close = after and (at == 0 or (column.group and _are_alike(column, after)))
            self._gaps.append(max(marks + bool(after), (1 if is_close else 2) * bool(after)))
        self._groups, start = [], 0
        for name, count in table.column_groups():
            self._groups.append((Cell(name, emphasis="strong"), range(start, start + count)))
            start += count
        self._headings = [
            (Cell(column.heading, emphasis="strong"), range(at, at + 1))
            for at, column in enumerate(table.columns)
        ]
        words = [(Cell(word), span) for c, span in self._headings for word in c.text.split()]
        words += [(Cell(word), span) for c, span in self._groups for word in c.text.split()]
        self._widen(words + [one for row in table.rows for one in self._placed(row)])
        for at, column in reversed([*enumerate(table.columns)]):
            if not column.is_numeric:
                spare = self._widths[at] - (_TEXT_WIDTH if at else _LABEL_WIDTH)
                self._widths[at] -= max(0, min(self.excess, spare))
        # Headings wrap, unless there is room for all of them.
        narrow = list(self._widths)
        self._widen(self._headings + self._groups)
        self._widths = narrow if self.excess > 0 else self._widths

    @property
    def excess(self) -> int:
        return sum(self._widths) + sum(self._gaps) - self._page

    def lines(self) -> list[Text]:
        lines = _wrapped(self._table.caption, self._page, "bold")
        lines += [line for line in self._row(self._groups, "center") if line]
        lines += self._row(self._headings, is_heading=True)
        for group, rows in self._table.row_groups():
            lines += _wrapped(group, self._page, "bold")
            for row in rows:
                (label, span), *rest = self._placed(row)
                if _text(label).cell_len > self._room(span):
                    lines.append(_text(label) + _marks(label))
                    label = Cell()
                lines += self._row([(label, span), *rest])
                for note in row.notes:
                    lines += _wrapped(note, self._page, "dim", indent="    ")
        return lines + _footnotes(self._table.footnotes, self._page)

    def _widen(self, cells: list[_Placed]) -> None:
        for cell, span in sorted(cells, key=lambda placed: len(placed[1])):
            needed = cell_len(printable(cell.with_interval))
            self._widths[span[0]] += max(0, needed - self._room(span))

    def _room(self, span: range) -> int:
        return sum(self._widths[at] + self._gaps[at] for at in span) - self._gaps[span[-1]]

    def _placed(self, row: TableRow) -> list[_Placed]:
        """As in a spreadsheet, a figure may run over the empty cells to its left."""
        label, columns = row.cells[0], self._table.columns
        placed = [(replace(label, text=f"  {label.text}") if row.group else label, range(1))]
        for at, cell in enumerate(row.cells[1:], 1):
            is_free = _are_alike(columns[at - 1], columns[at]) and not row.cells[at - 1].text
            start = placed.pop()[1].start if is_free else at
            placed.append((cell, range(start, at + 1)))
        return placed

    def _row(
        self, placed: list[_Placed], justify: JustifyMethod | None = None, is_heading: bool = False
    ) -> list[Text]:
        grid, texts = rich.table.Table.grid(), []
        for cell, span in placed:
            side: JustifyMethod = "right" if self._table.columns[span[0]].is_numeric else "left"
            grid.add_column(
                width=self._room(span),
                justify=justify or side,
                vertical="bottom" if is_heading or justify else "top",
                overflow="fold",
            )
            grid.add_column(width=self._gaps[span[-1]])
            if side == "left" and _text(cell).cell_len + len(cell.marks) <= self._room(span):
                texts += [_text(cell) + _marks(cell), Text()]
            else:
                texts += [_text(cell), _marks(cell)]
        grid.add_row(*texts)
        options = _CONSOLE.options.update_width(_UNLIMITED_WIDTH)
        rendered = _CONSOLE.render_lines(grid, options, pad=False)
        lines = [Text.assemble(*((s.text, s.style or "") for s in line)) for line in rendered]
        for line in lines:
            line.rstrip()
        return lines


def _are_alike(left: Column, right: Column) -> bool:
    return left.is_numeric and right.is_numeric and left.group == right.group


def _text(cell: Cell) -> Text:
    return Text.assemble((printable(cell.with_interval), _STYLES[cell.emphasis]))


def _marks(cell: Cell) -> Text:
    return Text.assemble((cell.marks.translate(_RAISED), "yellow"))
