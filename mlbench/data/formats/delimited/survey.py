"""What passes over a CSV file learn about its columns, in memory that does not grow with it."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from mlbench.data.formats.delimited.cells import Cells
from mlbench.data.formats.delimited.dates import ISO_DATE
from mlbench.data.formats.delimited.numerals import read_numerals
from mlbench.data.formats.lines import LineError
from mlbench.data.formats.text_columns import DistinctTexts

# A column with more different words than this is not numbers with a few placeholders.
FEW_WORDS = 5


class Survey:
    """Counts for each column and, for each that has text, its first text and distinct values.

    `known_texts` are surveyed as text from the start, and `unlimited` keep all their values.
    """

    def __init__(self, width: int, known_texts: set[int], unlimited: set[int]) -> None:
        self._unlimited = unlimited
        self.distinct = {column: DistinctTexts(column in unlimited) for column in known_texts}
        self.first_texts: dict[int, tuple[str, int]] = {}
        # Columns whose first text came after other cells had gone by unrecorded.
        self.late: set[int] = set()
        # Columns that hold ISO dates and nothing else.
        self.iso_dates: set[int] = set()
        self.rows, self.numbers, self.texts = 0, np.zeros(width, int), np.zeros(width, int)
        self._sums = np.zeros(width)
        self._first: Cells | None = None
        self._last: Cells | None = None

    def add(self, cells: Cells) -> None:
        for column in np.flatnonzero(cells.is_text.any(axis=1) & (self.texts == 0)).tolist():
            row = int(cells.is_text[column].argmax())
            self.first_texts[column] = cells.text(column, row), cells.lines[row]
            self.iso_dates.update([column] if re.match(ISO_DATE, cells.text(column, row)) else [])
            if column not in self.distinct:
                self.distinct[column] = DistinctTexts(column in self._unlimited)
                self.late.update([column] if self.rows else [])
        for column, distinct in self.distinct.items():
            distinct.add(cells.column_texts(column))
        self.numbers += (~np.isnan(cells.numbers)).sum(axis=1)
        self.texts += cells.is_text.sum(axis=1)
        self.iso_dates = {column for column in self.iso_dates if self._all_iso(cells, column)}
        with np.errstate(all="ignore"):
            self._sums += np.nansum(cells.numbers, axis=1)
        self.rows += len(cells.lines)
        self._first, self._last = self._first or cells, cells

    @property
    def edge_rows_without_numbers(self) -> list[int]:
        """The lines of the first and last rows, if they have no number where several belong."""
        edges = [(self._first, 0), (self._last, -1)] if (self.numbers > 0).sum() > 1 else []
        return [
            cells.lines[row]
            for cells, row in edges
            if cells and np.isnan(cells.numbers[:, row]).all()
        ]

    def _all_iso(self, cells: Cells, column: int) -> bool:
        is_iso = pc.match_substring_regex(cells.text_cells(column), ISO_DATE)
        return not is_iso.false_count and not self.numbers[column]

    def refuse_totals(self) -> None:
        """A spreadsheet's closing row of sums is no example to learn from."""
        if (last := self._last) is None or self.rows <= 2:
            return
        sums = np.isclose(self._sums / 2, last.numbers[:, -1]) & (self._sums != 0)
        for column in self.distinct if sums.any() else ():
            text = last.text(column, len(last.lines) - 1)
            if re.fullmatch(r"(grand )?totals?:?", text, re.IGNORECASE):
                raise LineError("this row holds the columns' totals. Remove it.", last.lines[-1])


@dataclass
class NumberSurvey:
    """A column that may be numbers, though some of its cells are no plain number.

    `words` counts the first few texts that are no number at all. `first_words` and `first_units`
    say where each was first seen, and `ambiguous` where a number like `1,234` was.
    """

    column: int
    decimal_comma: bool
    formatted: int = 0
    words: Counter[str] = field(default_factory=Counter)
    first_words: dict[str, int] = field(default_factory=dict)
    first_units: dict[str, tuple[str, int]] = field(default_factory=dict)
    ambiguous: tuple[str, int] | None = None

    def add(self, cells: Cells) -> None:
        texts, lines = cells.text_cells(self.column), cells.lines[cells.is_text[self.column]]
        numerals = read_numerals(texts, self.decimal_comma)
        is_word = np.isnan(numerals.values)
        self.formatted += int((~is_word).sum())

        for found in pc.value_counts(texts.filter(is_word))[: FEW_WORDS + 1].to_pylist():
            word = found["values"]
            if word in self.words or len(self.words) <= FEW_WORDS:
                self.words[word] += found["counts"]
                self.first_words.setdefault(word, lines[pc.index(texts, word).as_py()])

        # Zero is the same in every unit.
        units = pc.if_else(~is_word & (numerals.values != 0), numerals.units, None)
        for unit in pc.unique(units).drop_null().to_pylist():
            at = pc.index(units, unit).as_py()
            self.first_units.setdefault(unit, (texts[at].as_py(), lines[at]))
        if (plain := np.abs(cells.numbers[self.column]) > 0).any():
            row = int(plain.argmax())
            self.first_units.setdefault("", (cells.text(self.column, row), cells.lines[row]))

        if self.ambiguous is None and numerals.is_ambiguous.any():
            at = int(numerals.is_ambiguous.argmax())
            self.ambiguous = texts[at].as_py(), lines[at]
