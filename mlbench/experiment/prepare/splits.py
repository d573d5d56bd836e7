"""Seeded, stratified divisions of the rows: the same for every case."""

from dataclasses import dataclass, replace

import numpy as np

from mlbench.data.prepared import Part, PreparedData

HOLD_OUT_FOLDS = 4  # without test rows, one fold of this many is held out


def deal(y: np.ndarray, groups: np.ndarray | None, folds: int, seed: list[int]) -> np.ndarray:
    """Each row's fold. Rows are shuffled, sorted by class and dealt in turn, so that classes of
    any size are spread evenly. Groups are dealt whole, under the class of their first row."""
    if groups is not None:
        _, first, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
        return deal(y[first], None, folds, seed)[group_of_row]
    order = np.random.default_rng(seed).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    fold_of_row = np.empty(len(y), np.intp)
    fold_of_row[order] = np.arange(len(y)) % folds
    return fold_of_row


@dataclass(frozen=True)
class Split:
    """Which rows a sample is fitted and scored on.

    With `folds`, each `repeat` deals them afresh, and no `fold` means all the rows and no test.
    With `inner`, that fold of the training rows is scored on, and the test rows are not touched.
    """

    seed: int
    repeat: int = 0
    folds: int | None = None
    fold: int | None = None
    search_folds: int | None = None
    inner: int | None = None


def fold_of_rows(prepared: PreparedData, split: Split) -> np.ndarray:
    folds = split.folds or HOLD_OUT_FOLDS
    return deal(prepared.train.y, prepared.groups, folds, [split.seed, split.repeat])


def divide(prepared: PreparedData, split: Split) -> tuple[Part, Part | None]:
    """The rows to fit on, and the rows to score on."""
    rows, train = np.arange(len(prepared.train.y)), replace(prepared.train, groups=prepared.groups)
    if split.folds and split.fold is None:
        return train, None
    if prepared.test and not split.folds:
        if split.inner is None:
            return train, prepared.test
    else:
        held = fold_of_rows(prepared, split) == (split.fold or 0)
        rows, tested = rows[~held], rows[held]
    if split.inner is not None:
        groups = None if prepared.groups is None else prepared.groups[rows]
        seed = [split.seed, split.repeat, 1 + (split.fold or 0)]
        held = deal(prepared.train.y[rows], groups, split.search_folds or 0, seed) == split.inner
        rows, tested = rows[~held], rows[held]
    return train.take(rows), prepared.train.take(tested)


def narrowed(
    prepared: PreparedData, rows: int, split: Split, holds_out: bool
) -> PreparedData | None:
    """With only `rows` training rows, or None if it has fewer. Every size is scored on the same
    test rows, has the classes in the same shares, and holds the rows of each smaller size."""
    kept, test = np.arange(len(prepared.train.y)), prepared.test
    if holds_out:
        held = fold_of_rows(prepared, Split(split.seed)) == 0
        kept, test = kept[~held], prepared.train.take(kept[held])
    if rows > len(kept):
        return None
    kept = np.random.default_rng([split.seed, 0, 0, 1]).permutation(kept)
    kept = kept[np.argsort(prepared.train.y[kept], kind="stable")]
    y = prepared.train.y[kept]
    place_in_class = (np.arange(len(y)) - np.searchsorted(y, y)) / np.bincount(y)[y]
    kept = np.sort(kept[np.argsort(place_in_class, kind="stable")[:rows]])
    groups = None if prepared.groups is None else prepared.groups[kept]
    return PreparedData(prepared.train.take(kept), test, prepared.nominal, groups)


def spread_sample(part: Part, rows: int) -> Part:
    """About `rows` rows, spaced evenly, and a few more so that every class is there."""
    by_class = np.argsort(part.y, kind="stable")
    rank = np.arange(len(by_class)) - np.searchsorted(part.y[by_class], part.y[by_class])
    spaced = np.linspace(0, len(part.y) - 1, min(rows, len(part.y))).astype(np.intp)
    return part.take(np.union1d(spaced, by_class[rank < 3]))
