"""Find a value that cannot be used, in a further pass that only a refusal pays for."""

import itertools
import os
from collections.abc import Collection

import numpy as np

from mlbench.data.opening import Place, shown_name
from mlbench.data.reader import Reader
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
        reader.settle()
    for block in reader.blocks() if can_reread else ():
        cells = block.cells
        for at in np.flatnonzero(np.abs(cells) > np.finfo(dtype).max).tolist():
            if isinstance(block.X, np.ndarray):
                row, column = divmod(at, block.X.shape[1])
            else:
                row, column = int(block.X.indptr.searchsorted(at, "right")) - 1, block.X.indices[at]
            name = reader.attributes[column].name
            if np.isfinite(cells[at]):
                cause = f"{cells[at]:g} is too large for {dtype}. Use float64."
            elif unused is not None and name not in unused:
                cause = "a value is infinite. Correct it, mark it as missing, or ignore the column."
            else:
                continue
            line = next(itertools.islice(reader.row_lines(), done + row, None), None)
            place = quoted(name) if line else f"row {done + row + 1:,} of {quoted(name)}"
            return InputError(f"in {place}, {cause}", file, line)
        done += len(block.y)
    return InputError(f"holds a number that is too large for {dtype}. Use float64.", file)
