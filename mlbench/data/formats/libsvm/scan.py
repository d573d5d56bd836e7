"""The state machine for LIBSVM rows. It only finds where a line goes wrong; `faults` says why."""

from typing import NamedTuple

import numpy as np

from mlbench.data.formats.decimals import NO_NUMBER, parse_number, parse_rare_number
from mlbench.data.formats.scanning import START, byte_at, digit_at, next_line
from mlbench.data.reader import NO_GROUP
from mlbench.kernels.jit import helper, kernel

_LF, _CR, _SPACE, _TAB, _HASH, _COLON, _ZERO = b"\n\r \t#:0"
_QID = np.frombuffer(b"qid:", np.uint8)
_LARGEST_GROUP = 2**63 - 1
NO_FAULT = -1


class LibsvmBuffers(NamedTuple):
    """Where a chunk's rows go. `lines` gets each row's line within the chunk."""

    labels: np.ndarray
    groups: np.ndarray
    lines: np.ndarray
    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray


@helper
def _skip_blanks(text: np.ndarray, at: int) -> int:
    while byte_at(text, at) == _SPACE or byte_at(text, at) == _TAB:
        at += 1
    return at


@helper
def _ends_row(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR) | (byte == _HASH)


@helper
def _ends_token(text: np.ndarray, at: int) -> bool:
    byte = byte_at(text, at)
    return byte == _SPACE or (byte == _TAB) | _ends_row(byte)


@helper
def _parse_group(text: np.ndarray, at: int) -> tuple[int, int]:
    for letter in range(len(_QID)):
        if text[at + letter] != _QID[letter]:
            return 0, NO_NUMBER
    group, start = 0, at + len(_QID)
    at = start
    while digit_at(text, at) < np.uint64(10):
        digit = byte_at(text, at) - _ZERO
        if group > (_LARGEST_GROUP - digit) // 10:
            return 0, NO_NUMBER
        group = group * 10 + digit
        at += 1
    return group, (at if at > start else NO_NUMBER)


@kernel
def scan_rows(
    text: np.ndarray, out: LibsvmBuffers, largest_index: int, work: np.ndarray
) -> tuple[int, int, int, bool, bool]:
    """Parse whole lines, keeping indices as they are written.

    Returns the rows and the lines read, where the first bad token starts or `NO_FAULT`, whether
    every row's indices ascend, and whether any value is zero.
    """
    at = rows = line = pairs = START
    ascending, any_zero = True, False
    out.starts[0] = 0
    while at < len(text):
        at = _skip_blanks(text, at)
        if not _ends_row(byte_at(text, at)):
            out.labels[rows], end = parse_rare_number(text, at, work)
            group, previous = NO_GROUP, -1
            while True:
                if end == NO_NUMBER or not _ends_token(text, end):
                    return rows, line, at, ascending, any_zero
                at = end = _skip_blanks(text, end)
                index = 0
                while digit_at(text, end) < np.uint64(10) and index <= largest_index:
                    index = index * 10 + byte_at(text, end) - _ZERO
                    end += 1
                if end > at and byte_at(text, end) == _COLON and index <= largest_index:
                    value, end = parse_number(text, end + 1, work)
                    out.indices[np.uint64(pairs)] = index
                    out.values[np.uint64(pairs)] = value
                    pairs += 1
                    ascending &= index > previous
                    any_zero |= value == 0
                    previous = index
                elif _ends_row(byte_at(text, at)):
                    break
                elif group == NO_GROUP:
                    group, end = _parse_group(text, at)
                else:
                    end = NO_NUMBER
            out.groups[rows], out.lines[rows] = group, line
            rows += 1
            out.starts[rows] = pairs
        at = next_line(text, at)
        line += 1
    return rows, line, NO_FAULT, ascending, any_zero
