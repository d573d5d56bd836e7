"""The rows that a worker's samples use: read once, and prepared once for cases that share them."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlbench.algorithms.sharing import SharedWork
from mlbench.data.prepared import Part, PreparedData
from mlbench.experiment.planning.case import Case, Key
from mlbench.experiment.prepare.preprocessor import Preprocessor, columns_with_gaps
from mlbench.experiment.prepare.splits import (
    Split,
    divide,
    fold_of_rows,
    narrowed,
    spread_rows,
    subset,
)
from mlbench.experiment.prepare.target_scale import TargetScale
from mlbench.peers.library import Problem, Unsupported
from mlbench.runner.protocol import Job
from mlbench.tasks.task import Task

_WARM_UP_ROWS = 256


def fewest_rows(params: dict[str, Any]) -> int:
    """How many rows a model with these parameters is warmed up on."""
    needed = [params.get(key) for key in ("n_clusters", "n_neighbors")]
    return max([_WARM_UP_ROWS, *(2 * count for count in needed if isinstance(count, int))])


@dataclass
class View:
    """What a model is given. An unsupervised one has no test rows, nor has the fit on all rows that
    warm folds start from. That one has `rows_of_folds`: the training rows of each.

    The training rows' classes are 0 to k − 1 even if a split lacks some, and `classes` gives the
    dataset's number for each. The test rows keep the dataset's numbers. Likewise, only
    the training rows' quantities are standardised, if there is a `target_scale`. `raw_test` has the
    test rows as they were before the `preprocessor`. `shared_work` is for a grid's fits.
    """

    task: Task
    train: Part
    test: Part | None
    nominal: dict[int, int]
    classes: np.ndarray
    preprocessor: Preprocessor
    lacks_classes: bool = False
    target_scale: TargetScale | None = None
    raw_test: Any = None
    shared_work: dict[Key, SharedWork] = field(default_factory=dict)
    rows_of_folds: list[np.ndarray] = field(default_factory=list)
    _centres: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)

    def problem(self, job: Job) -> Problem:
        X, y, weights = self.train.X, self.train.y, self.train.weights
        return Problem(
            rows=X.shape[0],
            columns=X.shape[1],
            classes=len(self.classes),
            total_weight=float(len(y) if weights is None else weights.sum()),
            sparse=sparse.issparse(X),
            weighted=weights is not None or job.case.class_weight is not None,
            nominal=tuple(self.nominal.items()),
            threads=job.threads,
            seed=job.seed,
        )

    def starting_centres(self, count: int, seed: int) -> np.ndarray:
        """They follow from the rows and the seed, so every worker has the same ones."""
        from mlbench.algorithms.kmeans.seeding import kmeans_plus_plus

        if (count, seed) not in self._centres:
            drawn = kmeans_plus_plus(self.train.X, count, seed, sample_weight=self.train.weights)
            self._centres[count, seed] = drawn
        return self._centres[count, seed].copy()

    def miniature(self, params: dict[str, Any]) -> View:
        """A few rows of the same types, to warm up on."""
        scored = self.train if self.rows_of_folds else self.test
        return self._sampled(fewest_rows(params), scored, _WARM_UP_ROWS // 4)

    def shrunk(self, rows: int) -> View:
        """About `rows` training rows, and test rows in proportion."""
        tested = len(self.test.y) if self.test else 0
        return self._sampled(rows, self.test, math.ceil(rows / len(self.train.y) * tested))

    def _sampled(self, train_rows: int, test: Part | None, test_rows: int) -> View:
        def sample(part: Part, rows: int) -> Part:
            is_whole = rows >= len(part.y)
            return part if is_whole else part.take(spread_rows(self.task.strata(part.y), rows))

        parts = sample(self.train, train_rows), test and sample(test, test_rows)
        return View(
            self.task,
            *parts,
            self.nominal,
            self.classes,
            self.preprocessor,
            target_scale=self.target_scale,
        )

    def checksum(self) -> int:
        total = 1
        for array in self._arrays():
            total = zlib.adler32(array.data, total)
        return total

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self._arrays())

    def _arrays(self) -> list[np.ndarray]:
        parts = filter(None, [self.train, self.test])
        return [array for part in parts for array in part.arrays().values()]


class Divided(NamedTuple):
    """A split's rows, before any preprocessing."""

    whole: PreparedData
    split: Split
    train: Part
    test: Part | None


class SplitCache:
    """Keeps the last dataset, and the last view of it."""

    def __init__(self) -> None:
        self._prepared = lru_cache(maxsize=1)(PreparedData.load)
        self._key: tuple[Path, Any] | None = None
        self._view: View | None = None
        self._checksum = 0
        self._divided: dict[Any, Divided] = {}

    def view(self, job: Job, raw: bool) -> View:
        case, rows = job.case, job.step.tuned and job.step.tuned.rows
        key = job.data, (case.scale, case.scales_target, case.rows, _split(job), raw, rows)
        if self._view is None or key != self._key:
            self._view = None  # free it before its successor is made
            self._view, self._key = _prepare(self.divided(job), job, raw), key
            self._checksum = self._view.checksum()
        return self._view

    def divided(self, job: Job) -> Divided:
        """It is kept for tuned rows, each of which makes a view of its own."""
        split = _split(job)
        key = job.data, job.case.rows, split
        found = self._divided.get(key)
        self._divided.clear()
        if found is None:
            whole = _at_size(self._prepared(job.data), job, split)
            found = Divided(whole, split, *divide(whole, split))
        self._divided |= {key: found} if job.case.tune else {}
        return found

    def view_of_plane(
        self, job: Job, raw: bool, plane: Callable[[PreparedData, Task], Part]
    ) -> View:
        """The job's training rows, with `plane` of the data in place of its test rows."""
        test = plane(self._prepared(job.data), job.case.task_entry)
        return _prepare(self.divided(job)._replace(test=test), job, raw)

    def has_changed(self) -> bool:
        return self._view is not None and self._view.checksum() != self._checksum

    def discard_if_changed(self) -> bool:
        """A model that wrote to its input must not spoil the next sample."""
        if not self.has_changed():
            return False
        self._view = None
        self._prepared.cache_clear()
        self._divided.clear()
        return True


def _split(job: Job) -> Split:
    case, step = job.case, job.step
    repeat = step.repeat if case.folds else 0  # a single split is the same in every repeat
    return Split(
        case.task_entry, job.seed, repeat, case.folds, step.fold, case.search_folds, step.inner
    )


def _at_size(prepared: PreparedData, job: Job, split: Split) -> PreparedData:
    if job.case.rows is None:
        return prepared
    smaller = narrowed(prepared, job.case.rows, split)
    if smaller is None:
        raise Unsupported(f"the data has fewer than {job.case.rows:,} training rows")
    if smaller.units < (split.folds or 0):
        raise Unsupported(f"{job.case.rows:,} rows are too few for {split.folds} folds")
    return smaller


def view_of(
    train: Part, test: Part | None, whole: PreparedData, case: Case, preprocessor: Preprocessor
) -> View:
    """It fits `preprocessor` on the training rows."""
    task = case.task_entry
    preprocessor.fit(train.X)
    raw_test = test and test.X
    test = test and replace(test, X=preprocessor.transform(test.X))
    classes, y = task.fit_target(train.y)
    scale = TargetScale.of(y, train.weights) if case.scales_target else None
    train = replace(
        train, X=preprocessor.transform(train.X), y=scale.standardise(y) if scale else y
    )
    nominal = whole.nominal if preprocessor.raw else {}
    lacks_classes = len(classes) < len(task.fit_target(whole.train.y)[0])
    return View(task, train, test, nominal, classes, preprocessor, lacks_classes, scale, raw_test)


def _prepare(divided: Divided, job: Job, raw: bool) -> View:
    prepared, split, train, test = divided
    if job.step.tuned and job.step.tuned.rows:
        train = train.take(subset(split.task.strata(train.y), job.step.tuned.rows, job.seed))
    gaps = columns_with_gaps(test.X) if test else []
    preprocessor = Preprocessor(prepared.attributes, job.case.scale, raw, gaps)
    view = view_of(train, test, prepared, job.case, preprocessor)
    if split.folds and split.fold is None:
        folds = fold_of_rows(prepared, split)
        view.rows_of_folds = [np.flatnonzero(folds != fold) for fold in range(split.folds)]
    return view
