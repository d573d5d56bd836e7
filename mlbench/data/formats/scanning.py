"""Steps through text that the readers' kernels share. The text always ends with a line end."""

import numpy as np

from mlbench.kernels.jit import helper

# Counters start from this: from a plain 0, numba would compile each helper a second time for it.
START: int = np.int64(0)  # type: ignore[assignment]

_LF, _CR, _ZERO = b"\n\r0"


@helper
def byte_at(text: np.ndarray, at: int) -> int:
    """An unsigned index spares numba its check for a negative one."""
    return np.int64(text[np.uint64(at)])  # type: ignore[return-value]


@helper
def digit_at(text: np.ndarray, at: int) -> np.uint64:
    """Ten or more if the byte is no digit."""
    return np.uint64(byte_at(text, at) - _ZERO)


@helper
def append_digits(text: np.ndarray, at: int, whole: np.uint64) -> tuple[np.uint64, int]:
    """`whole` with the run of digits at `text[at]` after it, and where that run ends."""
    while digit_at(text, at) < np.uint64(10):
        whole = whole * np.uint64(10) + digit_at(text, at)
        at += 1
    return whole, at


@helper
def splits_crlf(text: np.ndarray, at: int) -> bool:
    return text[at] == _CR and at + 1 < len(text) and text[at + 1] == _LF


@helper
def next_line(text: np.ndarray, at: int) -> int:
    """Where the line after the one that holds `text[at]` starts."""
    while byte_at(text, at) != _LF and byte_at(text, at) != _CR:
        at += 1
    return at + 1 + splits_crlf(text, at)
