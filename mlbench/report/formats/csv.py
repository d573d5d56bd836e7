"""CSV: one table, with each cell's unrounded value."""

import csv
import io

from mlbench.report.content.model import Cell, Table
from mlbench.wording import printable


def render_csv(table: Table) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(_inert(Cell(column.name)) for column in table.columns)
    writer.writerows(map(_inert, row.cells) for row in table.rows)
    return output.getvalue()


def _inert(cell: Cell) -> float | str:
    """A spreadsheet would run text that starts like a formula."""
    if cell.value is not None:
        return cell.value
    text = printable(cell.text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
