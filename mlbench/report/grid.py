"""Lay text out in columns, with cells that span several and lines that ignore them."""

import textwrap
from dataclasses import dataclass, field, replace

from rich.cells import cell_len
from rich.text import Text

from mlbench.wording import printable

_MIN_LABEL_WIDTH = 12


@dataclass(frozen=True)
class Cell:
    text: str = ""
    span: int = 1
    align: str = ">"
    style: str = ""

    @property
    def width(self) -> int:
        return cell_len(printable(self.text))

    def padded(self, width: int) -> Text:
        spare = max(0, width - self.width)
        before = {"<": 0, "^": spare // 2, ">": spare}[self.align]
        shown = printable(self.text), self.style
        return Text.assemble(" " * before, shown, " " * (spare - before))


@dataclass(frozen=True)
class Banner:
    """A line across all the columns: one text at each end."""

    left: Cell = field(default_factory=Cell)
    right: Cell = field(default_factory=Cell)


@dataclass(frozen=True)
class Caption:
    """A sentence under a row, wrapped to the page."""

    text: str


Line = list[Cell] | Banner | Caption


class Grid:
    """`gaps` has the spaces before each column. The first column holds labels: one that is too
    long for the page gets a line of its own."""

    def __init__(self, gaps: list[int]) -> None:
        self._gaps = gaps
        self.lines: list[Line] = []

    def remove(self, columns: set[int]) -> None:
        """A cell that spans them narrows, and one that lies wholly in them goes."""
        for at, line in enumerate(self.lines):
            if isinstance(line, list):
                spans = [len({*range(c, c + cell.span)} - columns) for c, cell in _placed(line)]
                self.lines[at] = [replace(cell, span=n) for cell, n in zip(line, spans) if n]
        self._gaps = [gap for column, gap in enumerate(self._gaps) if column not in columns]

    def _widths(self) -> list[int]:
        widths = [0] * len(self._gaps)
        placed = [item for line in self.lines if isinstance(line, list) for item in _placed(line)]
        for column, cell in sorted(placed, key=lambda item: item[1].span):
            widths[column] += max(0, cell.width - self._room(widths, column, cell.span))
        return widths

    def _room(self, widths: list[int], column: int, span: int) -> int:
        return sum(widths[column : column + span]) + sum(self._gaps[column + 1 : column + span])

    def fits(self, page: int, whole_labels: bool = False) -> bool:
        label, *rest = self._widths()
        label = label if whole_labels else min(label, _MIN_LABEL_WIDTH)
        return label + sum(rest) + sum(self._gaps) <= page

    def render(self, page: int) -> list[Text]:
        widths = self._widths()
        room = page - sum(widths[1:]) - sum(self._gaps)
        widths[0] = min(widths[0], max(room, _MIN_LABEL_WIDTH))
        rendered = []
        for line in self.lines:
            if isinstance(line, Caption):
                wrapper = textwrap.TextWrapper(max(page, 20), " " * 3, " " * 5)
                rendered += [Text(part, "dim") for part in wrapper.wrap(printable(line.text))]
                continue
            if isinstance(line, Banner):
                rendered += _banner(line, min(page, sum(widths) + sum(self._gaps)))
                continue
            if line[0].span == 1 and line[0].width > widths[0]:
                rendered.append(line[0].padded(0))
                line = [Cell(), *line[1:]]
            pieces = [
                Text(" " * self._gaps[column]) + cell.padded(self._room(widths, column, cell.span))
                for column, cell in _placed(line)
            ]
            rendered.append(Text().join(pieces))
        for text in rendered:
            text.rstrip()
        return rendered


def _placed(cells: list[Cell]) -> list[tuple[int, Cell]]:
    column, placed = 0, []
    for cell in cells:
        placed.append((column, cell))
        column += cell.span
    return placed


def _banner(banner: Banner, width: int) -> list[Text]:
    left, right = banner.left, banner.right
    if left.width and right.width and left.width + 2 + right.width > width:
        return [left.padded(0), right.padded(width)]
    return [left.padded(0) + right.padded(width - left.width)]
