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
_CHEAP_CLIMB, _EAGER_CLIMB = 0.03, 0.3
_FOR_THE_BLEND, _FOR_THE_EXPLANATION = 0.19, 0.03
_IN_A_LONG_RACE, _LONG_SECONDS = 0.3, 30
_USUAL_MEMBERS = 5
_STEEP_GROWTH = 1.5
_SLACK_SECONDS = 0.35  # for forecasts that fall short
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
        self.is_timed, self.is_cut_short = seconds < math.inf, False

    @property
    def blend_seconds(self) -> float:
        return _FOR_THE_BLEND * self._seconds

    @property
    def explanation_seconds(self) -> float:
        return _FOR_THE_EXPLANATION * self._seconds

    def ask(self, left: float) -> Heat | None:
        """None once more time would not change the answer, or the rest is needed to finish."""
        running = self._running()
        left -= min(_SLACK_SECONDS, left / 4)
        spare = left - sum(self._as_tried(one).seconds for one in running)
        if new := next((one for one in self.entrants if not one.batches), None):
            if spare > 0 or not running:
                waiting = sum(not one.batches for one in self.entrants)
                return Heat(new, new.listed(), 0, max(spare, 0) * min(2 / waiting, 0.6))
            self.is_cut_short = True
            return None
        free = left - self._reserved()
        # A contender's climb can change the answer, so it comes before the blend and all else.
        for one in sorted(running, key=lambda one: -self._hope(one)):
            if (climb := self._climb(one)) and climb.seconds <= self._cheap(one):
                extra = self._finishing_above(one) - self._as_tried(one).seconds
                room = spare - extra if self._is_eager(one) else free
                if self._may_take(climb, room):
                    return climb._replace(seconds=max(room, 2 * climb.seconds))
        for one in sorted(running, key=lambda one: (one.batches / self._hope(one), self._lag(one))):
            late_climb = self._climb(one) if self._lag(one) <= _LAG_TO_REFINE else None
            for heat in filter(None, [self._new_settings(one), late_climb]):
                if self._may_take(heat, free):
                    return heat._replace(seconds=max(free, 2 * heat.seconds))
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

    def finishes(self, left: float) -> dict[str, Finish]:
        """Each family's best setting, by its label. From the best down, each gets as many rows as
        its share allows, while there is time `left`."""
        found = {one.label: self._as_tried(one) for one in self._running()}
        left -= sum(finish.seconds for finish in found.values())
        for one in sorted(self._running(), key=self._lag):
            least = found[one.label]
            larger = (new for new in self._larger(one) if new.seconds - least.seconds <= left)
            found[one.label] = max(larger, key=lambda new: new.seconds, default=least)
            left -= found[one.label].seconds - least.seconds
        return found

    def offers(self, one: Entrant, best: Finish) -> list[Finish]:
        """To a blend. Only its `best` may get more rows than it was tried on."""
        others = (attempt for attempt in one.attempts if attempt.setting != best.attempt.setting)
        return [best, *(self._on(one, attempt, one.rows_of(attempt)) for attempt in others)]

    def _running(self) -> list[Entrant]:
        return [one for one in self.entrants if one.attempts]

    def _on(self, one: Entrant, attempt: Attempt, rows: int) -> Finish:
        """The top rung stands for all the training rows."""
        is_all = rows == one.sizes.inner
        seconds = one.seconds_to_finish(attempt, one.sizes.train if is_all else rows)
        return Finish(attempt, None if is_all else rows, seconds)

    def _as_tried(self, one: Entrant) -> Finish:
        return self._on(one, one.ranked()[0], one.rows)

    def _finishing_above(self, one: Entrant) -> float:
        return self._on(one, one.ranked()[0], one.sizes.rungs[one.rung + 1]).seconds

    def _larger(self, one: Entrant) -> Iterator[Finish]:
        """More than one rung up, times are guesswork, and only a leader's share is large."""
        for rung in range(one.rung + 1, one.ceiling + 1):
            is_sure = rung == one.rung + 1 or self._lag(one) == 0
            share = self._share(one, _TO_FINISH) if is_sure else self._seconds * _TO_FINISH[0]
            for rows in one.sizes.rungs[rung] // 2, one.sizes.rungs[rung]:
                if (finish := self._on(one, one.ranked()[0], rows)).seconds <= share:
                    yield finish

    def _climb(self, one: Entrant) -> Heat | None:
        """Its best setting on the next rung, with its likely time, if it could finish there."""
        if one.rung == one.ceiling:
            return None
        if self._finishing_above(one) > self._share(one, _TO_FINISH):
            self.is_cut_short = True
            return None
        best, rows = one.ranked()[0], one.sizes.rungs[one.rung + 1]
        return Heat(one, [best.setting], one.rung + 1, one.seconds_to_try(best, rows))

    def _is_eager(self, one: Entrant) -> bool:
        """A contender climbs before it tunes, unless its time grows much faster than its rows."""
        limit = _LAG_TO_GIVE_UP if one.space.needs_all_rows else _LAG_TO_REFINE
        return self._lag(one) <= limit and one.space.growth[0] < _STEEP_GROWTH

    def _cheap(self, one: Entrant) -> float:
        share = _EAGER_CLIMB if self._is_eager(one) else _CHEAP_CLIMB
        return max(self._seconds * share, one.spent_on_rung * self._hope(one))

    def _new_settings(self, one: Entrant) -> Heat | None:
        if not (batch := self._next_batch(one)):
            return None
        times = [one.seconds_to_try(attempt, one.rows) for attempt in one.ranked()]
        return Heat(one, batch, one.rung, len(batch) * max(one.space.spread * min(times), *times))

    def _may_take(self, heat: Heat, free: float) -> bool:
        allowed = min(free, self._share(heat.entrant, _TO_SEARCH) - heat.entrant.spent)
        self.is_cut_short |= heat.seconds > allowed
        return heat.seconds <= allowed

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
        least, most = shares
        # A refit may take a third of the budget, and in a short one much of that is start-up.
        most = max(most, _IN_A_LONG_RACE) if self._seconds > _LONG_SECONDS else most
        return self._seconds * (least + (most - least) * self._hope(one))

    def _reserved(self) -> float:
        """For all that follows the search, if nothing is to go short."""
        if not self.is_timed:
            return 0
        finishes = self.finishes(math.inf)
        seconds = sum(finish.seconds for finish in finishes.values()) + self.explanation_seconds
        offers = [
            offer for one in self._running() for offer in self.offers(one, finishes[one.label])
        ]
        offers.sort(key=lambda offer: offer.attempt.loss)
        costs = [offer.seconds for offer in offers[:_USUAL_MEMBERS]] or [0]
        # A blend of one model needs no fit of its own.
        has_room = costs[0] + min(costs[1:], default=math.inf) <= self.blend_seconds
        return seconds + min(sum(costs), self.blend_seconds) * (self._blends and has_room)
