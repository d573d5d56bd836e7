"""Share a search's time among families of algorithms. It runs nothing, and sees no test row.

Every family first gets a figure on a small subset. It moves to four times the rows once that is
cheap, or costs no more than it has spent where it is. The nearer it is to the lead, the more
settings it tries. Time only forbids: with enough of it, a race always takes the same course.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from mlbench.algorithms.spaces import Batch
from mlbench.experiment.search.entrant import Entrant
from mlbench.experiment.search.tuned import Attempt

# A family's lag is the share by which its loss exceeds the lowest. Its hope falls by e for each:
_LAG_SCALE = 0.15
_LAG_TO_REFINE, _LAG_TO_GIVE_UP = 0.1, 0.6
_FEWEST_BATCHES = 2
# Shares of the race's time. Each pair is for a family without hope, and for the leader.
_TO_SEARCH, _TO_FINISH = (0.04, 0.8), (0.03, 0.2)
_CHEAP_CLIMB, _CHEAP_CLIMB_TO_ALL_ROWS = 0.03, 0.3
_FOR_THE_BLEND, _FOR_THE_EXPLANATION = 0.19, 0.03
_USUAL_MEMBERS = 5
_SLOWEST_ROWS, _MOST_WORK, _FEWEST_ROWS = 4000, 1e6, 250


class Heat(NamedTuple):
    """Settings for one family to try on one rung, within so many seconds."""

    entrant: Entrant
    batch: Batch
    rung: int
    seconds: float


class Finish(NamedTuple):
    """A setting for a last fit, on a subset of so many `rows` or on all, and its likely time."""

    attempt: Attempt
    rows: int | None
    seconds: float


def rungs_up_to(rows: int, work_a_row: float) -> list[int]:
    """The first is small enough for any family to be quick on it."""
    rungs = [rows]
    while rungs[0] >= 4 * _FEWEST_ROWS and rungs[0] > min(_SLOWEST_ROWS, _MOST_WORK / work_a_row):
        rungs.insert(0, rungs[0] // 4)
    return rungs


class Race:
    """Its `seconds` also cover each family's last fit and, if it `blends`, that of the blend."""

    def __init__(self, entrants: list[Entrant], seconds: float, blends: bool) -> None:
        self.entrants, self._seconds, self._blends = entrants, seconds, blends
        self.is_cut_short = False

    @property
    def blend_seconds(self) -> float:
        return _FOR_THE_BLEND * self._seconds

    @property
    def explanation_seconds(self) -> float:
        return _FOR_THE_EXPLANATION * self._seconds

    def ask(self, left: float) -> Heat | None:
        """None once more time would not change the answer, or the rest is needed to finish."""
        for one in self.entrants:
            if not one.batches:
                return Heat(one, one.listed(), 0, max(left / 2, self._seconds / 4))
        free = left - self._reserved()
        running = [one for one in self.entrants if one.attempts]
        running.sort(key=lambda one: (one.batches / self._hope(one), self._lag(one)))
        for climbs_only in True, False:
            for one in running:
                for batch, rung, cost in self._options(one, climbs_only):
                    if cost <= min(free, self._share(one, _TO_SEARCH) - one.spent):
                        return Heat(one, batch, rung, max(free, 2 * cost))
                    self.is_cut_short = True
        return None

    def tell(self, heat: Heat, attempts: list[Attempt], seconds: float) -> None:
        """Settings that failed or were stopped have no attempt."""
        one = heat.entrant
        one.spent += seconds
        if heat.rung == one.rung:
            one.spent_on_rung += seconds
            one.enter(heat.batch, attempts)
        elif attempts:
            one.rung, one.spent_on_rung = heat.rung, 0
            one.attempts += attempts
        else:
            one.ceiling = one.rung

    def finish(self, one: Entrant) -> Finish:
        """Its best setting, on as many rows as its share allows."""
        best, sizes = one.ranked()[0], one.sizes
        larger = [*sizes.rungs[one.rung + 1 : one.ceiling + 1]]
        larger += [sizes.train] * (one.ceiling == len(sizes.rungs) - 1)
        share = self._share(one, _TO_FINISH)
        affordable = [rows for rows in larger if one.seconds_to_finish(best, rows) <= share]
        rows = max(affordable, default=one.rows)
        return self._on(one, best, None if rows >= sizes.inner else rows)

    def candidates(self, one: Entrant) -> list[Finish]:
        """What it offers to a blend. Only its best may get more rows than it was tried on."""
        best = self.finish(one)
        others = (attempt for attempt in one.attempts if attempt.setting != best.attempt.setting)
        return [best, *(self._on(one, attempt, attempt.rows) for attempt in others)]

    def finishing_seconds(self) -> float:
        """What all that follows the search will take, apart from the blend."""
        if self._seconds == math.inf:
            return 0
        last_fits = sum(self.finish(one).seconds for one in self.entrants if one.attempts)
        return last_fits + self.explanation_seconds

    def _on(self, one: Entrant, attempt: Attempt, rows: int | None) -> Finish:
        return Finish(attempt, rows, one.seconds_to_finish(attempt, rows or one.sizes.train))

    def _options(self, one: Entrant, climbs_only: bool) -> Iterator[tuple[Batch, int, float]]:
        """In order of preference: a batch, its rung, and its likely time."""
        best, batch = one.ranked()[0], self._next_batch(one)
        climbs = []
        if one.rung < one.ceiling:
            rows = one.sizes.rungs[one.rung + 1]
            climbs = [([best.setting], one.rung + 1, cost := one.seconds_to_try(best, rows))]
            is_eager = one.space.needs_all_rows and self._lag(one) <= _LAG_TO_GIVE_UP
            cheap = self._seconds * (_CHEAP_CLIMB_TO_ALL_ROWS if is_eager else _CHEAP_CLIMB)
            last_rows = one.sizes.train if rows == one.sizes.inner else rows
            if one.seconds_to_finish(best, last_rows) > self._share(one, _TO_FINISH):
                climbs, self.is_cut_short = [], True
            elif cost <= max(cheap, one.spent_on_rung * self._hope(one)):
                yield climbs.pop()
        if climbs_only:
            return
        if batch:
            times = [one.seconds_to_try(attempt, one.rows) for attempt in one.ranked()]
            yield batch, one.rung, len(batch) * max(one.space.spread * min(times), *times)
        if self._lag(one) <= _LAG_TO_REFINE:
            yield from climbs

    def _next_batch(self, one: Entrant) -> Batch:
        """Few rows cannot tell many settings apart."""
        most = math.sqrt(one.sizes.train) / 4 if (lag := self._lag(one)) <= _LAG_TO_GIVE_UP else 0
        if one.batches >= max(_FEWEST_BATCHES + (most > 0), most):
            return []
        return one.listed() or (one.refinement() if lag <= _LAG_TO_REFINE else [])

    def _lag(self, one: Entrant) -> float:
        """Behind the lowest loss that any family has reached with no more rows."""
        lowest = min(
            attempt.loss
            for other in self.entrants
            for attempt in other.attempts
            if other.rows_of(attempt) <= one.rows
        )
        return one.ranked()[0].loss / lowest - 1

    def _hope(self, one: Entrant) -> float:
        """From 1 for the leader towards 0. A family that needs all the rows gets some credit."""
        lag = self._lag(one) - _LAG_TO_REFINE * one.space.needs_all_rows
        return math.exp(-min(max(lag, 0) / _LAG_SCALE, 10))

    def _share(self, one: Entrant, shares: tuple[float, float]) -> float:
        return self._seconds * (shares[0] + (shares[1] - shares[0]) * self._hope(one))

    def _reserved(self) -> float:
        if self._seconds == math.inf:
            return 0
        running = [one for one in self.entrants if one.attempts]
        offers = [offer for one in running for offer in self.candidates(one)] * self._blends
        offers.sort(key=lambda offer: offer.attempt.loss)
        costs = [offer.seconds for offer in offers[:_USUAL_MEMBERS]] or [0]
        return self.finishing_seconds() + max(costs[0], min(sum(costs), self.blend_seconds))
