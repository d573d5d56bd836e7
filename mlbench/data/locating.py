"""Find a value that cannot be used, in a further pass that only a refusal pays for."""

import itertools
import os
from collections.abc import Collection

import numpy as np

from mlbench.data.opening import Place, shown_name
from mlbench.data.reader import Reader, as_sparse
from mlbench.errors import InputError
from mlbench.wording import quoted


def refusal_of_large_value(
    reader: Reader, path: Place, dtype: np.dtype, unused: Collection[str] | None = None
) -> InputError:
    """The error for the first value that is too large for `dtype`. Given the columns that are
    `unused`, an infinite value in any other counts too."""
    file, done = shown_name(path), 0
    can_reread = os.path.isfile(path) or os.path.isdir(path)
    if can_reread:
        reader.find_columns()
    for block in reader.blocks() if can_reread else ():
        cells = as_sparse(block.X).tocoo()
        for at in np.flatnonzero(np.abs(cells.data) > np.finfo(dtype).max).tolist():
            row, name = done + int(cells.row[at]), reader.attributes[cells.col[at]].name
            if np.isfinite(cells.data[at]):
                cause = f"{cells.data[at]:g} is too large for {dtype}. Use float64."
            elif unused is not None and name not in unused:
                cause = "a value is infinite. Correct it, mark it as missing, or ignore the column."
            else:
                continue
            line = next(itertools.islice(reader.row_lines(), row, None), None)
            place = quoted(name) if line else f"row {row + 1:,} of {quoted(name)}"
            return InputError(f"in {place}, {cause}", file, line)
        done += len(block.y)
    return InputError(f"holds a number that is too large for {dtype}. Use float64.", file)
