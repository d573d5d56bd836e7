"""Stream a CSV or TSV file: one pass to learn its columns, and another for its rows."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mlbench.data.dataset import Attribute, Notation
from mlbench.data.formats.delimited import header
from mlbench.data.formats.delimited.cells import Cells, read_cells
from mlbench.data.formats.delimited.columns import ColumnInference
from mlbench.data.formats.delimited.dates import read_seconds
from mlbench.data.formats.delimited.dialect import find_dialect
from mlbench.data.formats.delimited.spelling import NA, could_include_na
from mlbench.data.formats.delimited.survey import Survey
from mlbench.data.formats.lines import LineError, locating
from mlbench.data.formats.lookalikes import find_lookalikes
from mlbench.data.formats.text_columns import encode_texts
from mlbench.data.reader import Block, Hints, Reader
from mlbench.data.streams.source import Source
from mlbench.errors import InputError
from mlbench.wording import counted, quoted


class CsvReader(Reader):
    format = "csv"
    _usual_separator = ","

    def __init__(self, source: Source, hints: Hints) -> None:
        source.allow_rereading()
        self._source, self._hints, self.name = source, hints, source.plain_name.stem
        self._dialect = find_dialect(source.head, self._usual_separator)
        if self._dialect.decimal_comma is None:
            self._dialect = replace(self._dialect, decimal_comma=hints.notation.decimal_comma)
        titles = counted(self._dialect.titles, "line")
        self.notes = (f"Skipped above the table: {titles}.",) * bool(self._dialect.titles)
        with locating(self._source):
            self._attributes = self._describe(*self._read_header())
            if not self._attributes:
                raise InputError("holds no values.", source.name)
            self._check_labels()
        *attributes, self.target = self._attributes.values()
        self.attributes = tuple(attributes)

    def blocks(self) -> Iterator[Block]:
        with locating(self._source):
            yield from map(self._convert, self._batches())

    def row_lines(self) -> Iterator[int]:
        return (line for cells in self._batches() for line in cells.lines.tolist())

    def _batches(self) -> Iterator[Cells]:
        batches = read_cells(self._source, self._dialect, self._hints.notation.missing)
        return itertools.islice(batches, self._has_header, None)

    def _read_header(self) -> tuple[list[str], Survey]:
        """The names as written, which are empty without a header, and a survey of the rows."""
        first = list(itertools.islice(read_cells(self._source, self._dialect, None), 2))
        if not first:
            raise InputError("holds no rows.", self._source.name)
        line, unnamed = int(first[0].lines[0]), [""] * len(first[0].numbers)
        written = header.read_names(first[0], first[1] if first[1:] else None, self._dialect)
        self._has_header = written is not None
        if written:
            survey = self._survey(written)
            if not _recurs(written, survey) or not header.is_row_of_data(
                written, self._batches(), line
            ):
                header.refuse_repeated_name(header.column_names(written), line)
                return written, survey
            self._has_header = False
            self.notes += ("The first row is read as data, as its cells recur in their columns.",)
        if self._hints.to_predict:
            unnamed = header.names_like(len(unnamed), self._hints.notation, line)
        return unnamed, self._survey(unnamed)

    def _survey(self, written: list[str]) -> Survey:
        names, like = header.column_names(written), self._hints.like
        texts = {
            at for at, name in enumerate(names) if name in like and like[name].kind != "numeric"
        }
        unlimited = {at for at, name in enumerate(names) if self._hints.wants_labels(name)}
        while True:
            survey = Survey(len(names), texts, unlimited)
            for cells in self._batches():
                survey.add(cells)
            survey.refuse_totals()
            texts = set(survey.distinct)
            if not survey.late:
                return survey

    def _describe(self, written: list[str], survey: Survey) -> dict[int, Attribute]:
        """The attribute of each column by its position in the file, with the target last."""
        names, hints = header.column_names(written), self._hints
        # A separator at the end of every row makes a column with no name and no values.
        filled = survey.numbers + survey.texts
        kept = [
            column
            for column, name in enumerate(written)
            if name or (filled[column] if self._has_header else filled[column:].any())
        ]
        target = hints.choose_target([names[column] for column in kept])
        kept.sort(key=lambda column: hints.target is None and names[column] == target)
        # Row names, as pandas and R write them. As numbers they could give away the class.
        unnamed = len(list(itertools.takewhile("".__eq__, written))) * self._has_header
        self.row_names = tuple(name for name in names[:unnamed] if not hints.wants_values(name))
        hints = replace(hints, ignore=hints.ignore | {*self.row_names})
        self._columns = ColumnInference(names, survey, self._batches, self._dialect, hints)
        attributes = {
            column: Attribute(names[column], "string")
            if names[column] in self.row_names
            else self._columns.attribute(column, names[column] == target)
            for column in kept
        }
        self.notes += tuple(self._columns.notes)
        self.notation = Notation(
            hints.notation.missing, self._dialect.decimal_comma, self._columns.placeholders
        )
        for column in (column for column in kept if names[column] == target):
            if not self._has_header:
                self.notation = replace(self.notation, width=len(kept), target_position=column)
            self._check_missing_labels(column, attributes[column], survey)
        return attributes

    def _check_labels(self) -> None:
        for column, attribute in self._attributes.items():
            if attribute.name in self._hints.keep:
                continue
            if alike := find_lookalikes(attribute.values):
                line = max(self._first_line(column, label) or 0 for label in alike)
                found = f"{quoted(attribute.name)} has both {' and '.join(map(quoted, alike))}."
                advice = "Spell them alike, tell them apart, or ignore the column."
                raise LineError(f"{found} {advice}", line)

    def _check_missing_labels(self, column: int, target: Attribute, survey: Survey) -> None:
        """A bare NA among the classes may be one of them, such as North America."""
        if target.kind != "nominal" or self._hints.notation.missing is not None:
            return
        # A file that quotes its labels, as R does, has told the two apart.
        quotes = any(f'"{label}"'.encode() in self._source.head for label in target.values)
        if survey.distinct[column].filled == survey.rows or quotes:
            return
        if line := self._first_line(column, NA, as_written=True):
            undo = "If it is a class, add --missing ''"
            like = self._hints.like.get(target.name, target)
            if could_include_na(like.values):
                found = f"in {quoted(target.name)}, NA could be a class or a missing label."
                raise LineError(f"{found} {undo}. If it is missing, add --missing NA.", line)
            self.notes += (f"In {quoted(target.name)}, NA is read as a missing label. {undo}.",)

    def _first_line(self, column: int, text: str, as_written: bool = False) -> int | None:
        for cells in self._batches():
            texts = cells.written(column) if as_written else cells.column_texts(column)
            if (row := pc.index(texts, text).as_py()) >= 0:
                return int(cells.lines[row])
        return None

    def _convert(self, cells: Cells) -> Block:
        values, strings = cells.numbers, [""]
        has_text = cells.is_text.sum(axis=1) > 0
        for column, attribute in self._attributes.items():
            if attribute.kind == "date":
                values[column] = read_seconds(cells, column, attribute.name)
            elif attribute.kind != "numeric":
                values[column] = encode_texts(cells.column_texts(column), attribute, strings)
            elif has_text[column]:
                values[column, cells.is_text[column]] = self._columns.read_numbers(cells, column)
        *features, target = self._attributes
        if self._hints.to_predict and cells.empties.any():
            places = np.repeat(np.arange(len(cells.lines)), cells.empties)
            values = np.insert(values, places, np.nan, axis=1)
        return Block(np.ascontiguousarray(values[features].T), values[target], strings=strings)


class TsvReader(CsvReader):
    format = "tsv"
    _usual_separator = "\t"


def _recurs(written: list[str], survey: Survey) -> bool:
    """Whether most cells of the first row are found again in their own columns."""
    found = sum(
        written[column] == text or written[column] in survey.distinct[column].values
        for column, (text, _) in survey.first_texts.items()
    )
    return len(written) > 1 and 2 * found > len(written)
