"""Read an ARFF file's declarations, up to and including `@data`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mlbench.data import limits
from mlbench.data.dataset import Attribute
from mlbench.data.formats.arff.dates import DEFAULT_PATTERN, DatePattern
from mlbench.data.formats.arff.tokens import QUOTE_FAULTS, read_word
from mlbench.data.formats.lines import NOT_UTF8, ChunkBuffers, LineError, Lines, locating
from mlbench.errors import InputError
from mlbench.wording import quoted

_KEYWORD = re.compile(rb"""[\0- ,]*(?:%.*|([^\0- ,%{}'"]*))""", re.DOTALL)
_TOKEN = re.compile(rb"""[\0- ,]*+(?:(%|\Z)|([{}])|([^\0- ,%{}'"]++)(?!['"])|(?=.))""")
_TYPES = "numeric, string, date or a list of labels such as {a,b}"


class _Brace(str):
    """A brace outside quotes, which is no value."""


_OPEN, _CLOSE = _Brace("{"), _Brace("}")


@dataclass
class Header:
    """`patterns` holds the date columns' patterns, and `lines` each column's declaration."""

    relation: str = ""
    columns: list[Attribute] = field(default_factory=list)
    lines: dict[str, int] = field(default_factory=dict)
    patterns: dict[int, DatePattern] = field(default_factory=dict)


def read_header(lines: Lines, ignore: frozenset[str]) -> Header:
    """Leaves `lines` just after `@data`, where a row may follow on the same line."""
    header, scratch = Header(), ChunkBuffers()
    with locating(lines.source, lines):
        while (chunk := lines.read(scratch)) is not None:
            text, taken = chunk.tobytes(), 0
            for line in text.splitlines(keepends=True):
                start = _KEYWORD.match(line)
                assert start is not None
                keyword, rest = (start[1] or b"").lower(), line[start.end() :]
                if keyword == b"@data":
                    if not header.columns:
                        raise LineError("no @attribute is declared before @data.")
                    lines.unread(text[taken + start.end() :])
                    return header
                if keyword == b"@attribute":
                    _declare(header, _tokens(rest), lines.number, ignore)
                elif keyword == b"@relation" and not header.columns:
                    header.relation = " ".join(_tokens(rest))
                elif keyword or rest:
                    found = quoted(line.strip())
                    raise LineError(f"expected @attribute or @data, but found {found}.")
                taken += len(line)
                lines.number += 1
    message = "the file ends before its @data line. Is it cut off?"
    raise InputError(message, lines.source.name, max(lines.number - 1, 1))


def _tokens(line: bytes) -> Iterator[str]:
    at, words = 0, None
    while (token := _TOKEN.match(line, at)) and token[1] is None:
        at, word = token.end(), token[3]
        if token[2]:
            yield _OPEN if token[2] == b"{" else _CLOSE
            continue
        if word is None:
            if words is None:
                text, words = np.frombuffer(bytearray(line), np.uint8), np.empty(len(line), "u1")
            at, length = read_word(text, at, words, 0)
            if at in QUOTE_FAULTS:
                raise LineError(QUOTE_FAULTS[at])
            word = words[:length].tobytes()
        try:
            yield word.decode()
        except UnicodeDecodeError:
            raise LineError(NOT_UTF8) from None


def _declare(header: Header, tokens: Iterator[str], line: int, ignore: frozenset[str]) -> None:
    name, kind = next(tokens, None), next(tokens, None)
    if name is None or kind is None or isinstance(name, _Brace):
        raise LineError(f"an @attribute needs a name and then a type: {_TYPES}.")
    if name in header.lines:
        raise LineError(f"{quoted(name)} is declared already, on line {header.lines[name]}.")
    if len(header.columns) == limits.ARFF_ATTRIBUTES:
        raise LineError(f"this attribute is over the limit of {limits.ARFF_ATTRIBUTES:,}.")
    if kind is _OPEN:
        attribute = Attribute(name, "nominal", _labels(name, tokens))
    elif kind.lower() in ("numeric", "real", "integer"):
        attribute = Attribute(name)
    elif kind.lower() == "string" or (kind.lower() == "date" and name in ignore):
        attribute = Attribute(name, "string")
    elif kind.lower() == "date":
        attribute = Attribute(name, "date")
        header.patterns[len(header.columns)] = _pattern(name, next(tokens, _OPEN))
    elif kind.lower() == "relational":
        raise LineError(
            f"{quoted(name)} is a relational attribute, which is not supported. "
            "Flatten it into ordinary columns."
        )
    else:
        raise LineError(
            f"{quoted(kind)} is not a type for {quoted(name)}. Use {_TYPES}, "
            "and quote a name that has spaces."
        )
    header.columns.append(attribute)
    header.lines[name] = line


def _labels(name: str, tokens: Iterator[str]) -> tuple[str, ...]:
    labels = []
    while (token := next(tokens, _OPEN)) is not _CLOSE:
        if token is _OPEN:
            raise LineError(f"the labels of {quoted(name)} need a closing brace on this line.")
        labels.append(token)
    if (extra := next(tokens, _OPEN)) is not _OPEN:  # braces would hold the attribute's weight
        raise LineError(f"{quoted(extra)} follows the labels of {quoted(name)}. Remove it.")
    if len(set(labels)) < len(labels):
        twice = Counter(labels).most_common(1)[0][0]
        raise LineError(
            f"{quoted(name)} declares the label {quoted(twice)} twice. "
            "Remove one, or quote labels that have spaces."
        )
    return tuple(labels)


def _pattern(name: str, token: str) -> DatePattern:
    pattern = DEFAULT_PATTERN if token is _OPEN else token
    try:
        return DatePattern(pattern)
    except ValueError as error:
        cause = f"the date pattern {quoted(pattern)} cannot be read: {error}."
        raise LineError(f"{cause} Declare {quoted(name)} as a string, or ignore it.") from None
