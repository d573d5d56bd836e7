"""Where a CSV file's table starts: below any title or export details, at its header."""

import contextlib
import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from mlbench.data.formats.delimited.spelling import MISSING_NUMBER, PADDING

_MOST_TITLES = 50
_NUMBER = re.compile(r"[^\w]*\d[\d.,'\s]*([eE][-+]?\d+)?[^\w]*")


@dataclass(frozen=True)
class SampledRow:
    cells: list[str]
    first_line: int
    last_line: int

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def has_number(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.cells))

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not any(self.cells[width:])


def sample_rows(text: str, separator: str, most: int) -> list[SampledRow]:
    """The first rows that are not blank."""
    rows: list[SampledRow] = []
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    with contextlib.suppress(csv.Error):  # the real pass says what is wrong, and where
        done = 0
        for cells in reader:
            row = SampledRow([cell.strip(PADDING) for cell in cells], done + 1, reader.line_num)
            rows += [row] if row.filled else []
            done = reader.line_num
            if len(rows) == most:
                break
    return rows


def _usual_width(rows: list[SampledRow]) -> int:
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def table_width(rows: list[SampledRow]) -> int:
    """The width of the rows under a header that ends in a separator, and otherwise 0."""
    if len(rows) < 2:
        return 0
    width = _usual_width(rows[1:])
    return width if len(rows[0].cells) > width and rows[0].fits(width) else 0


def count_titles(rows: list[SampledRow]) -> int:
    """How many rows come before the table. In doubt there are none, so that no data is lost."""
    if len(rows) < 3:
        return 0
    width = _usual_width(rows)
    for at in range(min(len(rows) - 2, _MOST_TITLES), 0, -1):
        if _is_header_below_titles(rows, at, width):
            return at
    # A table with no header, below lines that hold no separator.
    notes = next(at for at, row in enumerate(rows) if len(row.cells) == width)
    is_prose = all(len(row.cells) == 1 for row in rows[:notes]) and not any(
        row.has_number for row in rows[:notes]
    )
    return notes if is_prose and width > 2 else 0


def _is_header_below_titles(rows: list[SampledRow], at: int, width: int) -> bool:
    above, header, below = rows[:at], rows[at], rows[at + 1 :]
    stands_apart = (
        header.first_line > above[-1].last_line + 1 and below[0].first_line == header.last_line + 1
    )
    # A full row is no title, unless it is the only row and a blank line follows.
    is_lesser = all(
        not row.fits(width) or row.filled < header.filled or row.cells[0].startswith("# ")
        for row in above
    )
    if not (is_lesser or (stands_apart and at == 1 and not above[0].has_number)):
        return False
    if not header.fits(width) or 2 * header.filled <= width or header.has_number:
        return False
    names = {column: name for column, name in enumerate(header.cells) if name}
    if any(name.lower() in MISSING_NUMBER for name in names.values()):
        return False
    others = [row for row in above + below if row.fits(width)]
    if any(row.cells[column] == name for row in others for column, name in names.items()):
        return False
    if any(row.fits(width) and row.has_number and 2 * row.filled > width for row in above):
        return False
    is_caption = all(row.filled == 1 and row.cells[0] for row in above)
    return below[0].has_number or (is_lesser and (stands_apart or is_caption))
