"""Seeded, stratified divisions of the rows: the same for every case."""

from dataclasses import dataclass, replace

import numpy as np

from mlbench.data.folds import deal
from mlbench.data.prepared import Part, PreparedData
from mlbench.tasks.task import Task

HOLD_OUT_FOLDS = 4  # without test rows, one fold of this many is held out


@dataclass(frozen=True)
class Split:
    """Which rows a sample is fitted and scored on.

    With `folds`, each `repeat` deals them afresh, and no `fold` means all the rows and no test.
    With `inner`, that fold of the training rows is scored on, and the test rows are not touched.
    """

    task: Task
    seed: int
    repeat: int = 0
    folds: int | None = None
    fold: int | None = None
    search_folds: int | None = None
    inner: int | None = None

    @property
    def inner_seed(self) -> list[int]:
        return [self.seed, self.repeat, 1 + (self.fold or 0)]


def fold_of_rows(prepared: PreparedData, split: Split) -> np.ndarray:
    strata, folds = split.task.strata(prepared.train.y), split.folds or HOLD_OUT_FOLDS
    return deal(strata, prepared.groups, folds, [split.seed, split.repeat])


def divide(prepared: PreparedData, split: Split) -> tuple[Part, Part | None]:
    """The rows to fit on, and the rows to score on."""
    if not split.task.is_supervised:
        return prepared.train, None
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
        strata = split.task.strata(prepared.train.y[rows])
        held = deal(strata, groups, split.search_folds or 0, split.inner_seed) == split.inner
        rows, tested = rows[~held], rows[held]
    return train.take(rows), prepared.train.take(tested)


def narrowed(prepared: PreparedData, rows: int, split: Split) -> PreparedData | None:
    """With only `rows` training rows, or None if it has fewer. Every size is scored on the same
    test rows, has the strata in the same shares, and holds the rows of each smaller size."""
    kept, test = np.arange(len(prepared.train.y)), prepared.test
    if split.task.is_supervised and not (test or split.folds):
        held = fold_of_rows(prepared, Split(split.task, split.seed)) == 0
        kept, test = kept[~held], prepared.train.take(kept[held])
    if rows > len(kept):
        return None
    kept = np.random.default_rng([split.seed, 0, 0, 1]).permutation(kept)
    strata = split.task.strata(prepared.train.y)
    kept = kept[np.argsort(strata[kept], kind="stable")]
    strata = strata[kept]
    places = _places_within(strata) / np.bincount(strata)[strata]
    kept = np.sort(kept[np.argsort(places, kind="stable")[:rows]])
    groups = None if prepared.groups is None else prepared.groups[kept]
    return PreparedData(prepared.train.take(kept), test, prepared.attributes, groups)


def spread_rows(strata: np.ndarray, count: int) -> np.ndarray:
    """About `count` rows, spaced evenly, and a few more so that every stratum is there."""
    order = np.argsort(strata, kind="stable")
    spaced = np.linspace(0, len(strata) - 1, min(count, len(strata))).astype(np.intp)
    return np.union1d(spaced, order[_places_within(strata[order]) < 3])


def subset(strata: np.ndarray, count: int | None, seed: int) -> np.ndarray:
    """About `count` random rows in their order, or all, with every stratum among them."""
    if count is None or count >= len(strata):
        return np.arange(len(strata))
    shuffled = np.random.default_rng([seed, 0, 0, 2]).permutation(len(strata))
    return np.sort(shuffled[spread_rows(strata[shuffled], count)])


def _places_within(sorted_strata: np.ndarray) -> np.ndarray:
    return np.arange(len(sorted_strata)) - np.searchsorted(sorted_strata, sorted_strata)
