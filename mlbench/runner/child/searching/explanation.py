"""Where the winner errs on held-out rows, and which of the file's columns it leans on.

A column's importance is how much worse the score gets when its values are shuffled among the rows.
Breiman, "Random forests", Machine Learning 45(1), 2001.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.reader import as_dense
from mlbench.experiment.prepare.splits import subset
from mlbench.results.record import MOST_EXPLAINED_CLASSES, MOST_EXPLAINED_COLUMNS, Explanation
from mlbench.runner.child.split_cache import View
from mlbench.runner.child.trial import Trial

_FEWEST_ROWS, _MOST_ROWS = 100, 4000
_CELLS_AT_ONCE = 1_000_000


def explain(trial: Trial, view: View, seed: int, seconds: float, row_seconds: float) -> Explanation:
    """After the trial's `finish`. Shuffling gets `seconds`, and a row takes `row_seconds`."""
    assert view.test
    found, test, columns = Explanation(), view.test, view.raw_test.shape[1]
    if (
        view.task.has_classes
        and (size := 1 + max(test.y.max(), view.classes.max())) <= MOST_EXPLAINED_CLASSES
    ):
        cells = np.bincount(test.y * size + trial.scored, test.weights, size * size)
        found.confusion = cells.astype(float).reshape(size, size).tolist()
    rows = min(seconds / ((columns + 1) * max(row_seconds, 1e-9)), _MOST_ROWS)
    if columns <= MOST_EXPLAINED_COLUMNS and rows >= min(_FEWEST_ROWS, len(test.y)):
        chosen = subset(view.task.strata(test.y), int(rows), seed)
        found.importance = _importance(trial, view, chosen, seed, time.monotonic() + 2 * seconds)
        found.shuffled_rows = len(chosen) if found.importance else None
    return found


def _importance(
    trial: Trial, view: View, chosen: np.ndarray, seed: int, deadline: float
) -> dict[str, float] | None:
    assert view.test
    X, test, count = as_dense(view.raw_test[chosen]), view.test.take(chosen), len(chosen)
    lay_out: Callable[[Any], Any] = (
        sparse.csr_array if sparse.issparse(view.raw_test) else np.asarray
    )
    # Every row takes another's value, even among very few.
    order = np.random.default_rng(seed).permutation(count)
    donors = np.empty(count, np.intp)
    donors[order] = np.roll(order, 1)
    columns, losses = [None, *range(X.shape[1])], list[float]()
    together = max(1, _CELLS_AT_ONCE // X.size)
    for first in range(0, len(columns), together):
        if time.monotonic() > deadline:
            return None
        copies = np.tile(X, (len(some := columns[first : first + together]), 1, 1))
        for copy, column in zip(copies, some):
            if column is not None:
                copy[:, column] = X[donors, column]
        answers = trial.answers(
            view.preprocessor.transform(lay_out(copies.reshape(-1, X.shape[1])))
        )
        losses += [trial.loss_of(part, test) for part in np.split(answers, len(some))]
    names = (attribute.name for attribute in view.preprocessor.attributes)
    rises = {name: loss - losses[0] for name, loss in zip(names, losses[1:])}
    return rises if np.isfinite(losses).all() else None
