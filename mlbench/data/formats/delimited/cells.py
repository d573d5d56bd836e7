"""A CSV file as batches of cells, each seen both as text and as a number."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mlbench.data import limits
from mlbench.data.formats.delimited import scan
from mlbench.data.formats.delimited.dialect import Dialect
from mlbench.data.formats.delimited.spelling import (
    MISSING,
    MISSING_NUMBER,
    NA,
    PADDING,
    unguard_texts,
)
from mlbench.data.formats.lines import NOT_UTF8, ChunkBuffers, LineError, Lines, locating
from mlbench.data.streams.source import Source
from mlbench.wording import counted

# pyarrow has a fixed cost for each column of each batch, so wide files are read in larger ones.
_COLUMNS_A_CHUNK = 256
_MOST_CHUNKS = 32


@dataclass(frozen=True)
class Cells:
    """`numbers`, `is_text` and `is_missing` have shape (columns, rows); `texts` is in the same
    order, flat. `lines` has each row's line in the file, and `empties` the number of rows of
    empty cells just before it.

    Among numbers, a cell is missing if it is neither a number nor `is_text`. Among text, fewer
    spellings mean that, and `is_missing` marks them.
    """

    texts: pa.Array
    numbers: np.ndarray
    is_text: np.ndarray
    is_missing: np.ndarray
    lines: np.ndarray
    empties: np.ndarray

    def text(self, column: int, row: int) -> str:
        return self.texts[column * len(self.lines) + int(row)].as_py()

    def written(self, column: int) -> pa.Array:
        return self.texts.slice(column * len(self.lines), len(self.lines))

    def column_texts(self, column: int) -> pa.Array:
        """A column as text, with nulls for what is missing."""
        texts, is_missing = unguard_texts(self.written(column)), self.is_missing[column]
        return pc.if_else(is_missing, None, texts) if is_missing.any() else texts

    def text_cells(self, column: int) -> pa.Array:
        """Only the cells of a column that `is_text` marks."""
        return unguard_texts(self.written(column).filter(self.is_text[column]))


def read_cells(
    source: Source, dialect: Dialect, missing: tuple[str, ...] | None
) -> Iterator[Cells]:
    """One pass. The first batch is the first row alone. `missing` replaces the usual spellings."""
    lines, scratch, width, carried = Lines(source), ChunkBuffers(), 0, 0
    with locating(source, lines):
        while (text := lines.read(scratch)) is not None:
            if (unskipped := dialect.skipped_lines + 1 - lines.number) > 0:
                found = text.tobytes().splitlines(keepends=True)
                lines.unread(b"".join(found[unskipped:]))
                lines.number += len(found[:unskipped])
                continue
            tidy = scratch.array("tidy", len(text), np.uint8)
            offsets = scratch.array("lines", len(text) // 2 + 1, np.int32)
            empties = scratch.array("empties", len(offsets) + 1, np.int32)
            empties[0] = carried
            status, read, written, line_count, rows, cells = scan.tidy_records(
                text,
                ord(dialect.separator),
                width or dialect.width,
                not width,
                tidy,
                offsets,
                empties,
            )
            carried = empties[rows]
            _check_utf8(text[:read].tobytes())
            if rows and not width:
                width = dialect.width or cells
                if width > limits.TABLE_COLUMNS:
                    message = f"this row is over the limit of {limits.TABLE_COLUMNS:,} columns."
                    raise LineError(message, offsets[0])
                lines.widen(min(1 + width // _COLUMNS_A_CHUNK, _MOST_CHUNKS))
            if rows:
                row_lines = offsets[:rows].astype(np.int64) + lines.number
                yield _split(
                    tidy[:written],
                    width,
                    row_lines,
                    empties[:rows].copy(),
                    dialect,
                    missing,
                    scratch,
                )
            lines.number += line_count
            if status == scan.TEXT_AFTER_QUOTE:
                found_in = f"in column {cells + 1}, text follows a closing quote."
                raise LineError(f'{found_in} Inside quotes, write a quote as "".')
            if status == scan.WRONG_WIDTH:
                raise LineError(_describe_width(cells, width or dialect.width))
            if status == scan.OPEN_QUOTE and (
                lines.exhausted or len(text) - read >= limits.LINE_BYTES
            ):
                raise LineError(f"in column {cells + 1}, a quote is opened and never closed.")
            lines.unread(text[read:].tobytes())


def _check_utf8(text: bytes) -> None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise LineError(NOT_UTF8, len(text[: error.start + 1].splitlines()) - 1) from None


def _describe_width(cells: int, width: int) -> str:
    if cells < width:
        advice = "Is it cut off? Leave a missing cell empty, and remove notes from the table."
    elif cells == width + 1:
        advice = "Quote a cell that holds the separator. Above row names, add one to the header."
    else:
        advice = "Quote a cell that holds the separator, and remove any title above the header."
    return f"this row has {counted(cells, 'cell')}, but the first row has {width:,}. {advice}"


def _split(
    records: np.ndarray,
    width: int,
    lines: np.ndarray,
    empties: np.ndarray,
    dialect: Dialect,
    missing: tuple[str, ...] | None,
    scratch: ChunkBuffers,
) -> Cells:
    # The blank line stops pyarrow from taking the start of a cell for a byte-order mark.
    content = b"\n" + records.tobytes()
    quotes_na = missing is None and b'"' in content and f'"{NA}"'.encode() in content
    written = _cut_into_cells(content, width, dialect.separator, quotes_na)
    texts = pc.utf8_trim(written.fill_null(NA) if quotes_na else written, PADDING)
    _, starts, characters = texts.buffers()
    numbers = np.empty(len(texts))
    scan.parse_cells(
        np.frombuffer(bytearray(characters or b""), np.uint8),
        np.frombuffer(bytearray(starts), np.int32),
        bool(dialect.decimal_comma),
        scratch.array("word", len(content), np.uint8),
        scratch.work,
        numbers,
    )
    is_text, is_missing = np.isnan(numbers), np.zeros(len(texts), bool)
    others = np.flatnonzero(is_text)
    words = texts.take(others)
    blanks = others[_is_in(pc.ascii_lower(words), MISSING_NUMBER)]
    if missing is None:  # the usual spellings are among these few
        is_missing[blanks] = _is_in(texts.take(blanks), MISSING)
    else:
        is_missing[others] = _is_in(words, ["", *missing])
        is_text &= ~is_missing
    is_text[blanks] = False
    if quotes_na:
        is_missing &= ~_is_in(written, [NA])
    for spelling in missing or ():
        with contextlib.suppress(ValueError):  # a number such as -999, which may be -999.0 too
            is_missing |= numbers == float(spelling.replace(",", "."))
            numbers[is_missing] = np.nan
    shape = width, len(lines)
    return Cells(
        texts,
        numbers.reshape(shape),
        is_text.reshape(shape),
        is_missing.reshape(shape),
        lines,
        empties,
    )


def _cut_into_cells(content: bytes, width: int, separator: str, bare_na_is_null: bool) -> pa.Array:
    names = [str(column) for column in range(width)]
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
        csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[NA],
            strings_can_be_null=bare_na_is_null,
            quoted_strings_can_be_null=False,
        ),
    )
    return pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])


def _is_in(texts: pa.Array, spellings: list[str]) -> np.ndarray:
    if not len(texts):
        return np.zeros(0, bool)
    return pc.is_in(texts, pa.array(spellings)).to_numpy(zero_copy_only=False)
