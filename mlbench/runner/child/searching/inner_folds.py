"""The training rows of one split, dealt into folds to tune on. The test rows are only counted."""

from typing import Any

import numpy as np

from mlbench.algorithms.sharing import SharedWork
from mlbench.algorithms.spaces import Shape
from mlbench.algorithms.svm.pairs import resolve_gamma
from mlbench.data.folds import deal
from mlbench.data.prepared import Part
from mlbench.experiment.planning.case import Case
from mlbench.experiment.prepare.preprocessor import Preprocessor, columns_with_gaps
from mlbench.experiment.prepare.splits import Split, subset
from mlbench.experiment.search.entrant import Sizes
from mlbench.experiment.search.judging import Judge
from mlbench.experiment.search.race import rungs_up_to
from mlbench.kernels.rows import as_rows
from mlbench.runner.child.scoring import weights_of
from mlbench.runner.child.split_cache import Divided, View, view_of
from mlbench.tasks.task import SupervisedTask

# Folds are used until so many rows are scored. Fewer are scored if there are very many classes.
_ENOUGH_ROWS, _MOST_ROWS, _MOST_OPINIONS = 7000, 30_000, 3_000_000
_KEPT_BYTES = 1 << 30


class InnerFolds:
    """`sizes.folds` is 0 if the rows are too few to tune on."""

    def __init__(self, divided: Divided, case: Case) -> None:
        (prepared, split, train, test), task = divided, case.task_entry
        assert isinstance(task, SupervisedTask)
        assert test
        self._prepared, self._train, self._seed = prepared, train, split.seed
        self._views: dict[Any, list[View]] = {}
        self._work: dict[str, tuple[Any, list[SharedWork]]] = {}
        classes = int(prepared.train.y.max()) + 1 if task.has_classes else 0
        self._folds = _dealt(train, split, min(_MOST_ROWS, _MOST_OPINIONS // max(classes, 1)))
        held = np.concatenate([np.zeros(0, np.intp), *(held for _, held in self._folds)])
        inner = min((len(kept) for kept, _ in self._folds), default=len(train.y))
        rungs = rungs_up_to(inner, max(1, train.X.size / len(train.y) * max(classes - 1, 1)))
        scored = len(held) // max(len(self._folds), 1)
        self.sizes = Sizes(len(self._folds), inner, scored, len(train.y), len(test.y), rungs)
        if self._folds:
            weights = weights_of(train)[held]
            balances = case.class_weight is not None
            self.judge = Judge(
                task, case.metric_entry, train.y[held], weights / weights.mean(), classes, balances
            )

    def first_look(self, case: Case, raw: bool) -> tuple[View, Shape]:
        """At a few of the training rows."""
        strata = case.task_entry.strata(self._train.y)
        some = self._train.take(subset(strata, self.sizes.rungs[0], self._seed))
        preprocessor = Preprocessor(self._prepared.attributes, case.scale, raw)
        view = view_of(some, None, self._prepared, case, preprocessor)
        weight = 1.0 if some.weights is None else float(some.weights.mean())
        gamma = 1.0 if raw else resolve_gamma("scale", as_rows(view.train.X))
        return view, Shape(self.sizes.inner, len(view.classes), gamma, weight)

    def views(self, case: Case, raw: bool, rows: int | None) -> list[View]:
        """One for each fold. The most recently used are kept."""
        key = case.scale, case.scales_target, raw, rows
        views = self._views.pop(key, None)
        while sum(view.bytes for kept in self._views.values() for view in kept) > _KEPT_BYTES:
            del self._views[next(iter(self._views))]
        self._views[key] = views or [self._view(*fold, case, raw, rows) for fold in self._folds]
        return self._views[key]

    def shared_work(self, case: Case, rows: int | None) -> list[SharedWork]:
        """For each fold, what this row's fits have left on their latest subset."""
        if case.label not in self._work or self._work[case.label][0] != rows:
            self._work[case.label] = rows, [{} for _ in self._folds]
        return self._work[case.label][1]

    def _view(
        self, kept: np.ndarray, held: np.ndarray, case: Case, raw: bool, rows: int | None
    ) -> View:
        strata = case.task_entry.strata(self._train.y[kept])
        train, test = (
            self._train.take(kept[subset(strata, rows, self._seed)]),
            self._train.take(held),
        )
        gaps = columns_with_gaps(test.X)
        preprocessor = Preprocessor(self._prepared.attributes, case.scale, raw, gaps)
        return view_of(train, test, self._prepared, case, preprocessor)


def _dealt(train: Part, split: Split, most_scored: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit and to score, of each fold that has something to learn and to judge by."""
    strata, count = split.task.strata(train.y), split.search_folds or 0
    fold_of_row = deal(strata, train.groups, count, split.inner_seed)
    has_weight = np.ones(len(strata), bool) if train.weights is None else train.weights > 0
    folds: list[tuple[np.ndarray, np.ndarray]] = []
    for fold in range(count):
        kept, held = np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)
        learnt, held = train.y[kept[has_weight[kept]]], held[has_weight[held]]
        if len(held) and len(learnt) and np.ptp(learnt):
            folds.append((kept, held[subset(strata[held], most_scored, split.seed)]))
        # An even number of folds keeps two threads busy.
        if sum(len(held) for _, held in folds) >= _ENOUGH_ROWS and len(folds) != 3:
            break
    return folds
