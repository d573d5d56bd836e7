"""Dates in a CSV file. Only ISO 8601 is parsed, since 01/02/2024 can be read in two ways."""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow.compute as pc

from mlbench.data.formats.delimited.cells import Cells
from mlbench.data.formats.lines import LineError
from mlbench.wording import quoted

ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]* ?(Z|[-+][\d:]+)?)?$"
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_ANY_DATE = re.compile(
    r"([a-z]{3,9},? )?"  # a weekday
    r"(\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?/\d\d?/\d\d"
    r"|(19|20)\d{6}(?=[T ]\d)|\d{4}年\d\d?月\d\d?日"
    rf"|{_DAY}[-/ ]?{_MONTH}[-/, ]{{0,2}}(\d\d){{1,2}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
    rf"|{_MONTH}[-/ ]{_DAY},?( [\d:]+( [a-z]+)?)?[-/ ](\d\d){{1,2}})"
    r"([T ,:].*)?",
    re.IGNORECASE,
)
# Or a code, such as a fertiliser's 10-20-10, if there are few.
_SHORT_DATE, _FEW_CODES = re.compile(r"\d\d[-.]\d\d[-.]\d\d( .*)?"), 10


def are_dates(values: list[str]) -> bool:
    """Whether most are whole dates, in whatever spelling."""
    patterns = [_ANY_DATE, *[_SHORT_DATE] * (len(values) > _FEW_CODES)]
    return 2 * sum(any(one.fullmatch(value) for one in patterns) for value in values) > len(values)


def read_seconds(cells: Cells, column: int, name: str) -> np.ndarray:
    """Seconds since 1970 in UTC. What is missing among numbers is missing here too."""
    is_present = cells.is_text[column] | ~np.isnan(cells.numbers[column])
    encoded = pc.if_else(is_present, cells.column_texts(column), None).dictionary_encode()
    codes = encoded.indices.fill_null(-1).to_numpy()
    seconds = np.full(len(encoded.dictionary) + 1, np.nan)
    for code, text in enumerate(encoded.dictionary.to_pylist()):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            message = f"in {quoted(name)}, {quoted(text)} is not a date like 2024-01-31."
            message += " Correct the cell, name it with --missing, or ignore the column."
            raise LineError(message, cells.lines[(codes == code).argmax()]) from None
        seconds[code] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds[codes]
