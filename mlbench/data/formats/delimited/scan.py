"""Kernels on either side of pyarrow's CSV parser.

pyarrow gives no line numbers, and lets an unclosed quote swallow the rows after it. So records
are found and checked here first. Its cells then go through the same number parser as ARFF's.
"""

import numpy as np

from mlbench.data.formats.decimals import parse_rare_number
from mlbench.data.formats.scanning import START, byte_at, splits_crlf
from mlbench.kernels.jit import helper, kernel

# How `tidy_records` ends.
DONE, OPEN_QUOTE, TEXT_AFTER_QUOTE, WRONG_WIDTH = range(4)
_LF, _CR, _SPACE, _QUOTE, _COMMA, _POINT = b'\n\r ",.'


@helper
def _ends_cell(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == _LF) | (byte == _CR)


@helper
def _skip_spaces(text: np.ndarray, at: int) -> int:
    while byte_at(text, at) == _SPACE:
        at += 1
    return at


@helper
def _closing_quote(text: np.ndarray, at: int) -> tuple[int, int]:
    """Where the quote at `text[at]` is closed, or `len(text)`, and the line ends on the way."""
    at, lines = at + 1, 0
    while at < len(text):
        if text[at] == _QUOTE:
            if text[at + 1] != _QUOTE:
                break
            at += 1
        elif (text[at] == _LF or text[at] == _CR) and not splits_crlf(text, at):
            lines += 1
        at += 1
    return at, lines


@kernel
def tidy_records(
    text: np.ndarray,
    separator: int,
    width: int,
    first: bool,
    tidy: np.ndarray,
    lines: np.ndarray,
    empties: np.ndarray,
) -> tuple[int, int, int, int, int, int]:
    """Copy records of `width` cells to `tidy`, or just the `first`, whose `width` may be 0: any.

    Blank records, spaces before a cell and empty cells past the width are left behind. `lines`
    gets each record's line, and `empties` counts the rows of empty cells before it, adding to
    `empties[0]`. Returns how the scan ended; the bytes read and written, and the lines and records
    that those make; and the last record's count of cells.
    """
    read = written = line = records = cells = START
    while read < len(text) and not (first and records > 0):
        at, out, cells, needed, inner_lines = read, written, 0, 0, 0
        while True:
            start = at = _skip_spaces(text, at)
            if byte_at(text, at) == _QUOTE:
                at, crossed = _closing_quote(text, at)
                if at == len(text):
                    return OPEN_QUOTE, read, written, line, records, cells
                stop, inner_lines = at + 1, inner_lines + crossed
                at = _skip_spaces(text, stop)
                if not _ends_cell(byte_at(text, at), separator):
                    return TEXT_AFTER_QUOTE, read, written, line, records, cells
            else:
                while not _ends_cell(byte_at(text, at), separator):
                    at += 1
                stop = at
            cells += 1
            if stop - start > (2 if byte_at(text, start) == _QUOTE else 0):
                needed = cells
            if cells <= width or width == 0:
                for copied in range(start, stop):
                    tidy[np.uint64(out)] = byte_at(text, copied)
                    out += 1
                tidy[np.uint64(out)] = separator
                out += 1
            if byte_at(text, at) != separator:
                break
            at += 1
        if needed > 0:
            if width > 0 and not needed <= width <= cells:
                return WRONG_WIDTH, read, written, line, records, cells
            tidy[out - 1], lines[records] = _LF, line
            written, records = out, records + 1
            empties[records] = 0
        elif 0 < width <= cells and (cells > 1 or stop > start):
            empties[records] += 1
        read, line = at + 1 + splits_crlf(text, at), line + 1 + inner_lines
    return DONE, read, written, line, records, cells


@kernel
def parse_cells(
    text: np.ndarray,
    starts: np.ndarray,
    decimal_comma: bool,
    word: np.ndarray,
    work: np.ndarray,
    values: np.ndarray,
) -> None:
    """Each cell's number, or NaN if it is none. `word` must be longer than any cell."""
    for cell in range(len(values)):
        length = starts[cell + 1] - starts[cell]
        for at in range(length):
            byte = byte_at(text, starts[cell] + at)
            if decimal_comma and (byte == _COMMA) | (byte == _POINT):
                byte = _COMMA + _POINT - byte
            word[np.uint64(at)] = byte
        word[length] = _LF
        value, end = parse_rare_number(word, START, work)
        values[cell] = value if end == length else np.nan
