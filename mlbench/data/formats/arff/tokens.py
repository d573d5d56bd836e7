"""Weka's tokens: commas count as white space, quotes take escapes, and braces stand alone."""

import numpy as np

from mlbench.data.formats.scanning import byte_at
from mlbench.kernels.jit import helper, kernel

# What a byte does outside quotes. Those up to QUOTE start a value.
WORD, QUOTE, SEPARATOR, OPEN, CLOSE, END = range(6)
# What `read_word` returns in place of a position.
UNCLOSED_QUOTE, STRAY_QUOTE = -1, -2
QUOTE_FAULTS = {
    UNCLOSED_QUOTE: "a quote is opened and not closed on this line.",
    STRAY_QUOTE: r"a quote is in the middle of a value. Write it like 'it\'s'.",
}

_ROLES = np.full(256, WORD, np.uint8)
_ROLES[[*range(33), *b","]] = SEPARATOR
_ROLES[[*b"'\""]], _ROLES[[*b"%\r\n"]] = QUOTE, END
_ROLES[ord("{")], _ROLES[ord("}")] = OPEN, CLOSE
_ESCAPES = np.arange(256, dtype=np.uint8)
_ESCAPES[[*b"abfnrtv"]] = [*b"\a\b\f\n\r\t\v"]
_LF, _CR, _BACKSLASH, _ZERO = b"\n\r\\0"


@helper
def role_at(text: np.ndarray, at: int) -> int:
    return _ROLES[text[np.uint64(at)]]


@helper
def skip_separators(text: np.ndarray, at: int) -> int:
    while role_at(text, at) == SEPARATOR:
        at += 1
    return at


@helper
def _unescape(text: np.ndarray, at: int, words: np.ndarray, used: int) -> tuple[int, int]:
    """Append what follows a backslash. An octal escape is a character, stored as UTF-8."""
    code, start = 0, at
    while at < start + 3 and code < 32 and 0 <= byte_at(text, at) - _ZERO < 8:
        code = code * 8 + byte_at(text, at) - _ZERO
        at += 1
    if at == start:
        words[used] = _ESCAPES[text[at]]
        return at + 1, used + 1
    if code < 128:
        words[used] = code
        return at, used + 1
    words[used], words[used + 1] = 0xC0 | code >> 6, 0x80 | code & 0x3F
    return at, used + 2


@kernel
def read_word(text: np.ndarray, at: int, words: np.ndarray, used: int) -> tuple[int, int]:
    """Append the bare or quoted value at `text[at]` to `words[:used]`.

    Returns where it ends in `text`, or a key of `QUOTE_FAULTS`, and where it ends in `words`.
    """
    if role_at(text, at) == WORD:
        while role_at(text, at) == WORD:
            words[np.uint64(used)] = byte_at(text, at)
            at, used = at + 1, used + 1
    else:
        quote = byte_at(text, at)
        at += 1
        while byte_at(text, at) != quote:
            byte = byte_at(text, at)
            if (byte == _LF) | (byte == _CR):
                return UNCLOSED_QUOTE, used
            if byte == _BACKSLASH and text[at + 1] != _LF and text[at + 1] != _CR:
                at, used = _unescape(text, at + 1, words, used)
            else:
                words[np.uint64(used)] = byte
                at, used = at + 1, used + 1
        at += 1
    return (at if role_at(text, at) > QUOTE else STRAY_QUOTE), used
