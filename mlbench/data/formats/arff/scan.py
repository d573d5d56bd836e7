"""The state machine for ARFF rows, dense and sparse."""

from typing import NamedTuple

import numpy as np

from mlbench.data.formats.arff.labels import NO_LABEL, Labels, find_code
from mlbench.data.formats.arff.tokens import (
    CLOSE,
    END,
    OPEN,
    QUOTE,
    SEPARATOR,
    read_word,
    role_at,
    skip_separators,
)
from mlbench.data.formats.decimals import NO_NUMBER, parse_number, parse_rare_number
from mlbench.data.formats.scanning import START, append_digits, byte_at, digit_at, next_line
from mlbench.kernels.jit import helper, kernel

KINDS = ("numeric", "nominal", "string", "date")
_NUMERIC, _NOMINAL, _STRING, _DATE = range(4)
# How a scan ends. The faults of `read_word` are negative.
DONE, SPARSE_ROW, BAD_VALUE, TOO_FEW, TOO_MANY, BAD_INDEX, BAD_BRACE, BAD_WEIGHT = range(8)
_QUESTION_MARK, _COMMA, _ZERO, _LF = b"?,0\n"


class ArffBuffers(NamedTuple):
    """Where a chunk's rows go; the last column goes to `targets`.

    String and date cells are left as text in `words`, for Python. Each has a row in `texts`: its
    end in `words`, its column, its line, and its place in `values` or in `targets`.
    """

    values: np.ndarray
    indices: np.ndarray
    starts: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    words: np.ndarray
    texts: np.ndarray


@helper
def _whole_numbers(
    text: np.ndarray, at: int, values: np.ndarray, filled: int, most: int
) -> tuple[int, int]:
    """Take up to `most` cells such as `0,` and `255,`, which are the bulk of large dense files."""
    stop = filled + most
    while filled < stop and digit_at(text, at) < np.uint64(10):
        whole, end = digit_at(text, at), at + 1
        if byte_at(text, end) != _COMMA:
            whole, end = append_digits(text, end, whole)
            if byte_at(text, end) != _COMMA or end - at > 15:
                break
        values[np.uint64(filled)] = np.int64(whole)
        filled, at = filled + 1, end + 1
    return at, filled


@helper
def _sparse_index(text: np.ndarray, at: int, width: int) -> tuple[int, int]:
    """An index, or -1 if it is none or no value follows it, and where that value starts."""
    index, end = 0, at
    while digit_at(text, end) < np.uint64(10) and index < width:
        index = index * 10 + byte_at(text, end) - _ZERO
        end += 1
    value_at = skip_separators(text, end)
    valid = at < end < value_at and index < width and role_at(text, value_at) <= QUOTE
    return (index if valid else -1), value_at


@helper
def _row_weight(text: np.ndarray, at: int, work: np.ndarray) -> tuple[float, int]:
    """The weight in the braces that open at `text[at]`, and where they end or `NO_NUMBER`."""
    weight, end = parse_rare_number(text, skip_separators(text, at + 1), work)
    if end == NO_NUMBER or not 0 <= weight < np.inf:
        return weight, NO_NUMBER
    end = skip_separators(text, end)
    return weight, (end + 1 if role_at(text, end) == CLOSE else NO_NUMBER)


@helper
def _value_of_word(
    words: np.ndarray,
    start: int,
    stop: int,
    column: int,
    labels: Labels,
    kind: int,
    work: np.ndarray,
) -> tuple[float, bool]:
    """A label's code or a quoted number's value, and whether the word is one."""
    if kind == _NOMINAL:
        code = find_code(labels, column, words, start, stop)
        return float(code), code != NO_LABEL
    words[stop] = _LF
    value, end = parse_rare_number(words, start, work)
    return value, end == stop


@kernel
def scan_rows(
    text: np.ndarray,
    kinds: np.ndarray,
    numeric_runs: np.ndarray,
    labels: Labels,
    out: ArffBuffers,
    as_csr: bool,
    work: np.ndarray,
) -> tuple[int, int, int, int, int, int, bool]:
    """Parse whole lines; unless `as_csr`, stop at a sparse row.

    `numeric_runs[c]` counts the numeric columns in a row from `c` on, short of the last column.
    Returns how the scan ended, with the position and the column then; the counts of rows, lines
    and texts; and whether any row has a weight.
    """
    last = len(kinds) - 1
    at = rows = line = filled = texts = used = column = START
    weighted, status = False, DONE
    out.starts[0] = 0
    while at < len(text):
        at = skip_separators(text, at)
        if role_at(text, at) != END:
            braced = role_at(text, at) == OPEN
            if braced and not as_csr:
                status = SPARSE_ROW
                break
            at += braced
            column, out.targets[rows], out.weights[rows] = 0, 0.0, 1.0
            while True:
                if not as_csr and column < last:
                    before = filled
                    at, filled = _whole_numbers(text, at, out.values, filled, numeric_runs[column])
                    column += filled - before
                at = skip_separators(text, at)
                if role_at(text, at) > QUOTE:
                    break
                if braced:
                    index, value_at = _sparse_index(text, at, last + 1)
                    if index < column:
                        status = BAD_INDEX
                        break
                    column, at = index, value_at
                elif column > last:
                    status = TOO_MANY
                    break
                kind, value, end = kinds[np.uint64(column)], 0.0, NO_NUMBER
                if kind == _NUMERIC:
                    value, end = parse_number(text, at, work)
                if end == NO_NUMBER or role_at(text, end) <= QUOTE:
                    end, stop = read_word(text, at, out.words, used)
                    if end < 0:
                        status = end
                        break
                    if end == at + 1 and text[at] == _QUESTION_MARK:
                        value = np.nan
                    elif kind <= _NOMINAL:
                        value, valid = _value_of_word(
                            out.words, used, stop, column, labels, kind, work
                        )
                        if not valid:
                            status = BAD_VALUE
                            break
                    elif stop > used or kind == _DATE:
                        out.texts[texts, 0], out.texts[texts, 1] = stop, column
                        out.texts[texts, 2] = line
                        out.texts[texts, 3] = rows if column == last else filled
                        texts, used = texts + 1, stop
                        value = float(texts)
                if column == last:
                    out.targets[rows] = value
                else:
                    out.values[np.uint64(filled)] = value
                    if as_csr:
                        out.indices[np.uint64(filled)] = column
                    filled += not as_csr or np.float64(value).view(np.int64) != 0
                column += 1
                at = end + (role_at(text, end) == SEPARATOR)
            if status != DONE:
                break
            if role_at(text, at) == CLOSE and braced:
                at = skip_separators(text, at + 1)
            elif braced or column <= last:
                status = TOO_FEW if not braced and role_at(text, at) != CLOSE else BAD_BRACE
                break
            if role_at(text, at) == OPEN:
                out.weights[rows], end = _row_weight(text, at, work)
                if end == NO_NUMBER:
                    status = BAD_WEIGHT
                    break
                weighted, at = True, skip_separators(text, end)
            if role_at(text, at) != END:
                status = BAD_BRACE
                break
            rows += 1
            out.starts[rows] = filled
        at = next_line(text, at)
        line += 1
    return status, at, column, rows, line, texts, weighted
