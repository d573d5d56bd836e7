"""Whether a target holds classes or a quantity.

Numbers are classes only if they look like codes: whole, repeated, and either few or numbered from
0 or 1. Counts are numbered so too, but their frequencies rise to one peak and fall into a tail.
"""

from typing import Any

import numpy as np

from mlbench.data.column_names import names_a_quantity, names_classes
from mlbench.data.dataset import Attribute
from mlbench.errors import InputError
from mlbench.wording import quoted

_FEW_CODES = 10
_FEW_TEXTS = 20
_MIN_ROWS_A_CLASS = 5
# Fewer frequencies than this have a single peak too often by chance.
_TELLING_SHAPE = 7
_UNEVEN = 5  # the commonest value's frequency, as a multiple of the rarest's

TARGET_ADVICE = (
    "Name the class column with --target (`target` in a config), or run the file with "
    "--task cluster."
)
_INSIST = "If its values are classes, add --task classify (`task: classify` in a config)."


def check_classes(target: Attribute, y: np.ndarray, insist: bool, file: Any) -> None:
    values, name = len(np.unique(y)), quoted(target.name)
    if values < 2:
        raise InputError(f"the target {name} has only one class. {TARGET_ADVICE}", file)
    if not (insist or looks_like_classes(target, y)):
        found = f"the target {name} has {values:,} values in {len(y):,} rows, so it is not a class"
        kind = "it looks like free text."
        if target.kind in ("numeric", "date"):
            why = (
                "it is named like" if names_a_quantity(target.name) else "it looks continuous, like"
            )
            kind = f"{why} a quantity."
            kind += " To predict it, add --task regress (`task: regress` in a config)."
        raise InputError(f"{found}: {kind} {TARGET_ADVICE} {_INSIST}", file)


def read_classes(predicted: Any, known: np.ndarray, rows: int) -> np.ndarray:
    """The run's number for each class that a model predicted. It was given 0 for `known[0]`."""
    labels = np.asarray(predicted)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"predict returned shape {labels.shape} for {rows} rows")
    if labels.dtype.kind not in "biuf" or not np.isin(labels, np.arange(len(known))).all():
        raise ValueError("predict should return classes, as the whole numbers that fit was given")
    return known[labels.ravel().astype(np.intp)]


def looks_like_classes(target: Attribute, y: np.ndarray) -> bool:
    """`y` has no missing value."""
    values, counts = np.unique(y, return_counts=True)
    if target.kind in ("nominal", "string"):
        return len(values) <= max(_FEW_TEXTS, len(y) // 2)
    if len(values) <= 2:
        return True
    is_whole = np.isfinite(values).all() and np.array_equal(values, np.floor(values))
    if not is_whole or target.kind == "date" or names_a_quantity(target.name):
        return False
    span = values[-1] - values[0] + 1
    is_numbered = values[0] in (-1, 0, 1) and len(values) >= 0.8 * span
    if len(values) <= _FEW_CODES and names_classes(target.name):
        return True
    if len(values) <= _FEW_TEXTS and values[0] in (0, 1):  # codes of which some are unused
        is_numbered |= bool(np.median(np.diff(values)) == 1)
    if len(values) > _FEW_CODES:
        repeats = len(values) <= _FEW_TEXTS or len(y) >= _MIN_ROWS_A_CLASS * len(values)
        if not (is_numbered and repeats):
            return False
    elif not is_numbered and len(y) < 2 * len(values):
        return False
    return not _is_shaped_like_counts(counts, has_gaps=span > len(values))


def _is_shaped_like_counts(counts: np.ndarray, has_gaps: bool) -> bool:
    """One peak, apart from noise. Classes numbered by their size fall too, but without a gap and
    without ever rising."""
    if len(counts) < _TELLING_SHAPE or counts.max() < _UNEVEN * counts.min():
        return False
    if not has_gaps and (np.diff(counts) <= 0).all():
        return False
    roots, peak = np.sqrt(counts), int(counts.argmax())  # a count's root varies by a half
    rises = [side - np.minimum.accumulate(side) for side in (roots[peak:], roots[peak::-1])]
    noise = np.sqrt(np.log(len(counts)))
    is_clear = roots[peak] - roots.min() > 2 * noise
    return bool(is_clear and max(rise.max() for rise in rises) <= noise)
