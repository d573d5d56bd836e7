"""One family in a race: what it has tried, what it could try next, and what that would cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mlbench.algorithms.spaces import Batch, Setting, Shape, Space
from mlbench.experiment.search.tuned import Attempt

_LEAST_GAIN = 0.002  # of the loss, for a refinement to count as progress
_PATIENCE = 4
_TIMEABLE_SECONDS = 0.02
_LEAST_GROWTH = 0.75
# A last fit has all the threads, which helps less than fitting folds side by side does.
_CAUTION = 1.35
_SECONDS_A_SAMPLE, _SECONDS_TO_SCORE_A_ROW = 0.06, 1e-6


class Sizes(NamedTuple):
    """Numbers of rows. Each of the inner `folds` has `inner` to fit and `scored` to predict. The
    last fit has `train` and `test`. `rungs` are the subsets on the way up to `inner`."""

    folds: int
    inner: int
    scored: int
    train: int
    test: int
    rungs: list[int]


@dataclass
class Entrant:
    """`fixed` are the config's own parameters, which no setting may change. `rung` is the place in
    `sizes.rungs` at which it tries new settings, and `ceiling` the highest that it may reach."""

    label: str
    space: Space
    shape: Shape
    sizes: Sizes
    fixed: Setting
    attempts: list[Attempt] = field(default_factory=list)
    rung: int = 0
    batches: int = 0
    spent: float = 0
    spent_on_rung: float = 0
    preparing_a_row: float = 0

    def __post_init__(self) -> None:
        self.ceiling = len(self.sizes.rungs) - 1
        self._tried: list[Setting] = []
        self._stalls = 0
        self._listed = [
            [{key: one[key] for key in one if key not in self.fixed} for one in batch]
            for batch in self.space.batches(self.shape)
        ]

    @property
    def rows(self) -> int:
        return self.sizes.rungs[self.rung]

    def ranked(self) -> list[Attempt]:
        """Those on its present rung, best first."""
        here = (one for one in self.attempts if self.rows_of(one) == self.rows)
        return sorted(here, key=lambda one: one.loss)

    def rows_of(self, attempt: Attempt) -> int:
        return attempt.rows or self.sizes.inner

    def listed(self) -> Batch:
        """The next batch of its list, if any."""
        return next(filter(None, map(self._untried, self._listed)), [])

    def refinement(self) -> Batch:
        """A neighbour of the best setting that has any, unless the last few gained nothing."""
        if self._stalls >= _PATIENCE:
            return []
        best = next((one.setting for one in self.ranked() if one.setting), {})
        return self._untried(list(self._neighbours(best)))[:1]

    def enter(self, batch: Batch, attempts: list[Attempt]) -> None:
        """The outcome of new settings on its present rung."""
        before = min((one.loss for one in self.ranked()), default=math.inf)
        is_refinement = not self.listed()
        self._tried += batch
        self.attempts += attempts
        self.batches += 1
        has_gained = any(one.loss < before * (1 - _LEAST_GAIN) for one in attempts)
        self._stalls = 0 if has_gained else self._stalls + is_refinement

    def seconds_to_try(self, attempt: Attempt, rows: int) -> float:
        fit, predict = self._times(attempt, rows)
        return self.sizes.folds * (fit + predict)

    def seconds_to_finish(self, attempt: Attempt, rows: int) -> float:
        """For a last fit on so many rows, and its test."""
        fit, predict = self._times(attempt, rows)
        preparing = self.preparing_a_row * (rows + self.sizes.test) + _SECONDS_A_SAMPLE
        preparing += _SECONDS_TO_SCORE_A_ROW * self.sizes.test
        return _CAUTION * (fit + predict * self.sizes.test / self.sizes.scored) + preparing

    def _times(self, attempt: Attempt, rows: int) -> tuple[float, float]:
        ratio = rows / self.rows_of(attempt)
        fit, predict = self.space.growth
        same = [one for one in self.attempts if one.setting == attempt.setting][-2:]
        if len(same) == 2 and same[0].fit_seconds > _TIMEABLE_SECONDS:
            rise = same[1].fit_seconds / same[0].fit_seconds
            seen = math.log(rise) / math.log(self.rows_of(same[1]) / self.rows_of(same[0]))
            fit = max((fit + seen) / 2, _LEAST_GROWTH)
        return attempt.fit_seconds * ratio**fit, attempt.predict_seconds * ratio**predict

    def _untried(self, batch: Batch) -> Batch:
        return [one for at, one in enumerate(batch) if one not in self._tried + batch[:at]]

    def _neighbours(self, setting: Setting) -> Iterator[Setting]:
        for key, axis in self.space.axes.items():
            for value in axis.around(setting[key]) if key in setting else ():
                yield setting | {key: value}
