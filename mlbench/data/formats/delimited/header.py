"""Whether a CSV file's first row names its columns, and what the columns are called."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from mlbench.data.dataset import Notation
from mlbench.data.formats.delimited.cells import Cells
from mlbench.data.formats.delimited.dialect import Dialect
from mlbench.data.formats.delimited.numerals import read_numerals
from mlbench.data.formats.delimited.spelling import unguard_name
from mlbench.data.formats.lines import LineError
from mlbench.data.reader import TARGET_NAMES
from mlbench.wording import counted, quoted

# So many numbers are seldom in ascending order by chance.
_TELLING_RUN = 8
_TELLING_REPEATS = 3
_ADD_HEADER = "add a row above it that names the columns"


def read_names(first: Cells, second: Cells | None, dialect: Dialect) -> list[str] | None:
    """The names in the first row, or None if its numbers show that it is data."""
    names = [first.text(column, 0) for column in range(len(first.numbers))]
    numbers, formatted = first.numbers[~np.isnan(first.numbers)], _formatted(first, dialect)
    has_numbers, is_header = len(numbers) > 0, False
    if second is not None:
        formatted_below = _formatted(second, dialect)
        has_numbers |= bool((formatted & formatted_below).any())
        words = first.is_text[:, 0] & ~formatted
        is_header = bool((words & (formatted_below | ~np.isnan(second.numbers[:, 0]))).any())
        # As in spectra, whose other names are wavelengths.
        is_header |= any(
            names[at].casefold() in TARGET_NAMES and second.text(at, 0) != names[at]
            for at in np.flatnonzero(words).tolist()
        ) and bool((np.diff(numbers) > 0).all())
    # pandas calls unnamed columns 0, 1, 2 and so on.
    counts_up = len(numbers) > 1 and np.array_equal(numbers, np.arange(len(numbers)))
    if has_numbers and not is_header and not counts_up:
        if _may_be_names(numbers, second):
            message = "this row could be names or data. Start each column's name with a letter."
            raise LineError(message, first.lines[0])
        return None
    if 2 * names.count("") > len(names):
        message = "most columns have no name in this row. Remove any title above the header."
        raise LineError(message, first.lines[0])
    return names


def _formatted(cells: Cells, dialect: Dialect) -> np.ndarray:
    """Which cells of the first row are numbers such as `$5`."""
    found = cells.is_text[:, 0].copy()
    if found.any():
        texts = cells.texts.take(np.flatnonzero(found) * len(cells.lines))
        found[found] = ~np.isnan(read_numerals(texts, bool(dialect.decimal_comma)).values)
    return found


def _may_be_names(numbers: np.ndarray, second: Cells | None) -> bool:
    """Whether a first row is like years, or like wavelengths that the next row does not follow."""
    if len(numbers) < 2 or not (numbers[1:] > numbers[:-1]).all():
        return False
    if numbers[0] >= 1000 and numbers[-1] <= 3000 and (np.diff(numbers) == 1).all():
        return True
    if second is None or len(numbers) < _TELLING_RUN:
        return False
    return bool((second.numbers[1:, 0] < second.numbers[:-1, 0]).any())


def is_row_of_data(names: list[str], batches: Iterable[Cells], line: int) -> bool:
    """Whether a first row of text is data: its cells are common in the columns below them."""
    named = {column: name for column, name in enumerate(names) if name}
    same, different = np.zeros(len(named), int), np.zeros(len(named), int)
    copies: list[int] = []
    for cells in batches:
        equal = [pc.equal(cells.column_texts(column), name) for column, name in named.items()]
        matches = np.array([one.fill_null(False).to_numpy(zero_copy_only=False) for one in equal])
        same += matches.sum(axis=1)
        different += [one.false_count for one in equal]
        copies += cells.lines[matches.all(axis=0)].tolist()
    if copies and (same == len(copies)).all():
        raise LineError("this row repeats the header. Remove it.", copies[0])
    if 2 * ((same >= _TELLING_REPEATS) & (different > 0)).sum() > len(names):
        return True
    if ((same > 0) & (different > 0)).all():
        raise LineError(f"the first row looks like data. If it is, {_ADD_HEADER}.", line)
    return False


def column_names(written: list[str]) -> list[str]:
    """A column with no name is called x1, x2 and so on."""
    names = list(map(unguard_name, written))
    taken = set(names)
    for column in (column for column, name in enumerate(written) if not name):
        names[column] = f"x{column + 1}"
        while names[column] in taken:
            names[column] += "_"
    return names


def names_like(width: int, train: Notation, line: int) -> list[str]:
    """For new rows without a header, which may lack the target of a training file without one."""
    if train.width in (None, width):
        return [""] * width
    if train.width == width + 1:
        return [f"x{at + 1}" for at in range(width + 1) if at != train.target_position]
    found = f"this row has {counted(width, 'cell')}, and the training file's have {train.width:,}"
    raise LineError(f"{found}. Without a header, only the target may be left out.", line)


def refuse_repeated_name(names: list[str], line: int) -> None:
    if len(set(names)) < len(names):
        twice = quoted(Counter(names).most_common(1)[0][0])
        advice = f"Rename one or, if the header is missing and this row is data, {_ADD_HEADER}."
        raise LineError(f"two columns are named {twice}. {advice}", line)
