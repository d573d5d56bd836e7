"""Say why an ARFF row was refused."""

import re
from collections.abc import Sequence

import numpy as np

from mlbench.data.dataset import Attribute
from mlbench.data.formats.arff import scan
from mlbench.data.formats.arff.tokens import QUOTE_FAULTS, read_word
from mlbench.data.formats.lines import NOT_UTF8
from mlbench.wording import counted, not_a_number, quoted, suggestion


def describe_fault(
    status: int, text: np.ndarray, at: int, column: int, columns: Sequence[Attribute]
) -> str:
    declared = counted(len(columns), "attribute")
    rest = text[at : at + 1000].tobytes().splitlines()[0]
    if status == scan.BAD_VALUE:
        return _describe_value(text, at, columns[column])
    if status == scan.TOO_FEW:
        return (
            f"this row has {counted(column, 'value')}, but the header declares {declared}. "
            "Is it cut off? Write ? for a missing value."
        )
    if status == scan.TOO_MANY:
        return (
            f"this row has more values than the header's {declared}: {quoted(rest)} is left over. "
            "Quote a value that has spaces or commas."
        )
    if status == scan.BAD_INDEX:
        return _describe_index(rest, column, len(columns))
    if status == scan.BAD_WEIGHT:
        return f"{quoted(rest)} is not a row weight: a finite number, at least 0, such as {{2.5}}."
    if status == scan.BAD_BRACE:
        if not rest or rest.startswith(b"%"):
            return "this sparse row has no closing brace. Is it cut off?"
        return f"{quoted(rest)} is out of place. Quote a value that has braces."
    return QUOTE_FAULTS[status]


def _describe_value(text: np.ndarray, at: int, attribute: Attribute) -> str:
    words = np.empty(len(text) - at, np.uint8)
    try:
        word = words[: read_word(text, at, words, 0)[1]].tobytes().decode()
    except UnicodeDecodeError:
        return NOT_UTF8
    name = quoted(attribute.name)
    if attribute.kind == "numeric":
        return f"in {name}, {not_a_number(word)} Write ? for a missing value."
    return f"{quoted(word)} is not a value of {name}. {suggestion(word, attribute.values)}"


def _describe_index(rest: bytes, least: int, width: int) -> str:
    if not (digits := re.match(rb"\d+(?=[\0- ,}]|$)", rest)):
        return f"{quoted(rest)} does not start with an index. Sparse rows look like {{0 1.5, 3 a}}."
    index = int(digits[0])
    if index >= width:
        return f"the index {quoted(digits[0])} is past the last attribute, which is {width - 1}."
    if index < least:
        return f"the index {index} follows {least - 1}, but a sparse row's indices must ascend."
    return f"the index {index} has no value."
