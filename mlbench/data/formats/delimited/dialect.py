"""How a CSV file separates its cells and writes its decimals, judged from its first lines."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass

from mlbench.data.formats.delimited.titles import count_titles, sample_rows, table_width

_SAMPLE_LINES = 200
_DIGITS = re.compile(
    r"[-(]?(?:[A-Z]{1,3}(?=[^\w.,-]))?[^\w.,]*([\d.,'’\s]*\d)([eE][-+−]?\d+)?[^\w.,]*([A-Z]{3})?"
)
# 1,234 and 1.234 settle nothing: each may be a thousand and more.
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"\d+([.'’\s]\d{3})*,\d+|[1-9]\d{0,2}(\.\d{3}){2,}")
_DECIMAL_POINT = re.compile(r"\d*([,'’\s]\d{3})*\.\d+|[1-9]\d{0,2}(,\d{3}){2,}")


@dataclass(frozen=True)
class Dialect:
    """`decimal_comma` is None if nothing shows it. The table starts after `skipped_lines`, of
    which `titles` hold text. `width` is 0 if the first row decides it."""

    separator: str
    decimal_comma: bool | None
    skipped_lines: int
    titles: int
    width: int


def find_dialect(head: bytes, usual_separator: str) -> Dialect:
    text = head.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
    declared = re.match(r"sep=([,;\t|])(\r\n?|\n)", text)  # as Excel reads it
    text = text[declared.end() :] if declared else text
    separator = declared[1] if declared else _find_separator(text, usual_separator)
    rows = sample_rows(text, separator, _SAMPLE_LINES)
    titles = count_titles(rows)
    skipped = bool(declared) + (rows[titles - 1].last_line if titles else 0)
    table = rows[titles:]
    cells = {cell for row in table for cell in row.cells if "," in cell or "." in cell}
    decimal_comma = _has_decimal_comma(cells, separator)
    if decimal_comma is None and any(
        map(_has_thousands_points, zip(*(r.cells for r in table[1:])))
    ):
        decimal_comma = True
    return Dialect(separator, decimal_comma, skipped, titles, table_width(table))


def _find_separator(text: str, usual: str) -> str:
    text = re.sub(r'"[^"]*"', "x", text)  # quoted text may hold separators
    lines = re.split(r"[\r\n]+", text, maxsplit=_SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [line for line in lines if line.strip()] or [""]

    def evidence(separator: str) -> tuple[int, bool]:
        """How many lines have it equally often, if the first or most lines have it at all."""
        counts = Counter(filter(None, (line.count(separator) for line in lines)))
        is_used = separator in lines[0] or 2 * counts.total() > len(lines)
        return (max(counts.values()), False) if is_used else (0, separator == usual)

    # On a tie the comma comes last, as the one most likely to be inside a cell.
    return max("\t;|,", key=evidence)


def _has_decimal_comma(cells: set[str], separator: str) -> bool | None:
    if separator == "," and not any("," in cell for cell in cells):
        return False
    numbers = [found[1] for found in map(_DIGITS.fullmatch, cells) if found]
    telling = [number for number in numbers if not _EITHER_WAY.fullmatch(number)]
    if any(map(_DECIMAL_POINT.fullmatch, numbers if separator == "," else telling)):
        return False
    if any(map(_DECIMAL_COMMA.fullmatch, telling)):
        return True
    return False if separator == "," else None


def _has_thousands_points(column: tuple[str, ...]) -> bool:
    """No format for decimals writes both 12.500 and 950."""
    pointed = (cell for cell in column if _EITHER_WAY.fullmatch(cell) and "." in cell)
    is_padded = any(cell.endswith("0") for cell in pointed)
    whole = [cell for cell in column if cell.isdecimal() and cell != "0"] if is_padded else []
    return 0 < max(map(len, whole), default=0) <= 3
