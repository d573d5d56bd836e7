"""Early stopping that wastes no rows.

A pilot sequence of trees learns from four fifths of the rows, and finds how many rounds give the
lowest loss on the rest. The model then learns from all the rows, for a few more rounds than that.
The pilot's best round can only move later, so the model can grow beside it and never go too far.
"""

import functools
import math
import operator
from collections.abc import Callable
from statistics import fmean

import numpy as np

from mlbench.algorithms.trees.boost.growth.driver import Boosting, Layout
from mlbench.algorithms.trees.boost.growth.losses import Targets
from mlbench.algorithms.trees.boost.growth.state import Settings
from mlbench.data.folds import deal
from mlbench.data.repeats.copies import find_copies, joined
from mlbench.kernels.parallel import each
from mlbench.kernels.rows import Rows, as_matrix

FOLDS = 5
_ENOUGH_HELD_BACK_ROWS = 500  # with fewer in a fold, more pilots hold back the other folds
_MORE_ROUNDS = 1.15
_MOST_ROUNDS_A_STRETCH = 32


class Folds:
    """The training rows in random folds, in which groups and copies stay together. Finding them
    takes time, so it waits until they are needed."""

    def __init__(
        self, rows: Rows, targets: np.ndarray, groups: np.ndarray | None, seed: int
    ) -> None:
        self._rows, self._targets, self._seed = rows, targets, seed
        # One group for all the rows cannot be kept apart from anything.
        self._given = groups if groups is not None and groups.any() else None

    @functools.cached_property
    def _groups(self) -> np.ndarray | None:
        originals = find_copies([as_matrix(self._rows)])
        return self._given if originals is None else joined(self._given, originals)

    @functools.cached_property
    def of_rows(self) -> np.ndarray:
        return deal(self._targets, self._groups, FOLDS, [self._seed, 0])

    def times(self) -> np.ndarray:
        """A random order of the groups, in which fold 0 comes last."""
        count = len(self._targets)
        times = np.random.default_rng([self._seed, 1]).permutation(count)
        return times[slice(None) if self._groups is None else self._groups] - count * self.of_rows

    def held_back(self) -> list[np.ndarray]:
        """Each pilot's rows to stop on. There is no pilot if the groups are too few."""
        sizes = np.bincount(self.of_rows, minlength=FOLDS)
        pilots = min(FOLDS, 1 + int(np.searchsorted(sizes.cumsum(), _ENOUGH_HELD_BACK_ROWS)))
        return [self.of_rows == fold for fold in range(pilots)] if sizes.all() else []


def boost(
    layout: Layout,
    settings: Settings,
    start: np.ndarray,
    targets: Targets,
    held_back: list[np.ndarray],
) -> tuple[Boosting, list[Boosting]]:
    """The model's sequence of trees, and its pilots."""
    # Sequences side by side share less than the threads of one sequence do.
    threads = layout.threads if layout.threads > len(held_back) + 1 or not held_back else 1
    begin = functools.partial(Boosting, layout, threads, settings, start)
    model, pilots = begin(targets), [begin(*_divided(targets, held)) for held in held_back]
    stretch = max(1, min(_MOST_ROUNDS_A_STRETCH, layout.steps // len(start)))
    while unfinished := [pilot for pilot in pilots if not pilot.is_finished]:
        tasks: list[Callable[[], None]] = [functools.partial(model.grow_to, _rounds_after(pilots))]
        tasks += [functools.partial(one.grow_to, one.rounds + stretch) for one in unfinished]
        if threads == 1:
            each(operator.call, tasks)
        else:
            for task in tasks:
                task()
    model.grow_to(_rounds_after(pilots) if pilots else settings.rounds)
    return model, pilots


def _rounds_after(pilots: list[Boosting]) -> int:
    return max(1, math.ceil(_MORE_ROUNDS * fmean(pilot.best_rounds for pilot in pilots)))


def _divided(targets: Targets, is_held: np.ndarray) -> tuple[Targets, Targets]:
    is_held = np.pad(is_held, (0, len(targets.weights) - len(is_held)))
    learnt, held = (
        targets._replace(weights=targets.weights * side) for side in (~is_held, is_held)
    )
    return learnt, held
