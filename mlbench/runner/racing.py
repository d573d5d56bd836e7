"""Find the quickest of several setups in bounded time, by racing them on more and more rows.

Each round has four times the rows of the last, up to all of them. A run cannot be interrupted, so
one starts only if its forecast fits in the time left: a slow model never gets to the full size.
Setups are ranked by their forecast for all the rows, not by their time on a few, where fixed
costs such as waking threads decide.
"""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field

from mlbench.runner.setups import Setup

_GROWTH = 4
_STEEPEST_POWER = 3
# A quick run is repeated, and the first, which may import something, left out. The mean of the
# rest counts, not the best: pools that spin against each other are quick now and then.
_MOST_RUNS = 3
_REPEAT_UNDER_SECONDS = 0.1
# A setup that is cheaper than this stays in the race, however it has done on fewer rows.
_CHEAP_SECONDS = 0.5
_HOPELESS = 3
# The last round leaves out its least promising setups once it has lasted both of these.
_FINAL_SECONDS = 3
_FINAL_RUNS = 10
_TIE = 1.1
_OBJECTIVE_TOLERANCE = 0.01


@dataclass(frozen=True)
class Timing:
    seconds: float
    objective: float | None = None


@dataclass(eq=False)
class _Entrant:
    setup: Setup
    seconds_by_rows: dict[int, float] = field(default_factory=dict)
    objective: float | None = None

    def forecast(self, rows: int) -> float:
        """The higher of a line and a power law through its last two times."""
        *earlier, (size, seconds) = self.seconds_by_rows.items()
        if not earlier:
            return seconds * rows / size
        smaller, before = earlier[-1]
        line = seconds + max(0, seconds - before) * (rows - size) / (size - smaller)
        power = math.log(seconds / before) / math.log(size / smaller)
        return max(line, seconds * (rows / size) ** min(power, _STEEPEST_POWER))

    def cost(self, rows: int) -> float:
        """What to allow for its next run. One time shows no trend, so it may be quadratic."""
        return self.forecast(rows) * (_GROWTH if len(self.seconds_by_rows) == 1 else 1)


class Race:
    """`run` times a setup on so many rows, given the seconds forecast. It is None on failure."""

    def __init__(
        self,
        run: Callable[[Setup, int, float], Timing | None],
        clock: Callable[[], float],
        seconds: float,
    ) -> None:
        self._run, self._clock, self._ends = run, clock, clock() + seconds

    def winner(
        self, setups: list[Setup], fewest_rows: int, rows: int, rehearsal_seconds: float
    ) -> tuple[Setup, int] | None:
        """The best setup and the most rows that it ran on, or None if too little could be tried.

        Ties go to the earlier setup. The first took `rehearsal_seconds` on `fewest_rows`.
        """
        sizes = [rows]
        while sizes[0] // _GROWTH >= fewest_rows:
            sizes.insert(0, sizes[0] // _GROWTH)
        cost = rehearsal_seconds * max(1, sizes[0] / fewest_rows)
        entrants, reached = self._first_round(setups, sizes[0], cost), sizes[0]
        for size in sizes[1:]:
            if _is_telling(sizes, reached):
                entrants = _contenders(entrants, size, rows)
            if not (advanced := self._round(entrants, size, rows)):
                break
            entrants, reached = advanced, size
        if not entrants or not _is_telling(sizes, reached):
            return None
        least = min(one.forecast(rows) for one in entrants)
        return next(one.setup for one in entrants if one.forecast(rows) <= _TIE * least), reached

    def _left(self) -> float:
        return self._ends - self._clock()

    def _first_round(self, setups: list[Setup], size: int, cost: float) -> list[_Entrant]:
        finished: list[_Entrant] = []
        if 2 * cost > self._left():
            return finished
        for entrant in map(_Entrant, setups):
            if self._time(entrant, size, cost):
                finished.append(entrant)
                cost = entrant.seconds_by_rows[size]
        return _accurate(finished, setups[0].solver)

    def _round(self, entrants: list[_Entrant], size: int, rows: int) -> list[_Entrant]:
        """The most promising run first. Empty unless there is time for two of them."""
        ranked = sorted(entrants, key=lambda one: one.forecast(rows))
        if len(ranked) < 2 or ranked[0].cost(size) + ranked[1].cost(size) > self._left():
            return []
        finished, started = list[_Entrant](), self._clock()
        for entrant in ranked:
            if self._time(entrant, size, entrant.cost(size)):
                finished.append(entrant)
            best = min((one.seconds_by_rows[size] for one in finished), default=math.inf)
            if size == rows and self._clock() - started > max(_FINAL_SECONDS, _FINAL_RUNS * best):
                break
        return _accurate([one for one in entrants if one in finished], entrants[0].setup.solver)

    def _time(self, entrant: _Entrant, size: int, cost: float) -> bool:
        """False if it failed, or there was no time for it."""
        times: list[float] = []
        while len(times) < _MOST_RUNS and sum(times) < _REPEAT_UNDER_SECONDS:
            if cost > self._left():
                break
            if (timing := self._run(entrant.setup, size, cost)) is None:
                return False
            times.append(max(timing.seconds, 1e-9))
            entrant.seconds_by_rows[size] = statistics.mean(times[1:] or times)
            entrant.objective = timing.objective
        return bool(times)


def _is_telling(sizes: list[int], reached: int) -> bool:
    """Whether there is a trend to go by, or else a size that is near the full one."""
    return reached > sizes[0] or len(sizes) <= 2


def _contenders(entrants: list[_Entrant], size: int, rows: int) -> list[_Entrant]:
    """Without those that would be costly to run again, and are far behind or tie an earlier one."""
    least = min((one.forecast(rows) for one in entrants), default=0)
    kept: list[_Entrant] = []
    for entrant in entrants:
        forecast = entrant.forecast(rows)
        is_tied = any(1 / _TIE < forecast / other.forecast(rows) < _TIE for other in kept)
        if entrant.forecast(size) < _CHEAP_SECONDS or not (is_tied or forecast > _HOPELESS * least):
            kept.append(entrant)
    return kept


def _accurate(entrants: list[_Entrant], solver: str | None) -> list[_Entrant]:
    """Without the other solvers that stopped short of `solver`'s objective."""
    objectives = [one.objective for one in entrants if one.setup.solver == solver]
    if not (known := [objective for objective in objectives if objective is not None]):
        return entrants
    most = max(known) + _OBJECTIVE_TOLERANCE * abs(max(known))
    return [one for one in entrants if one.objective is None or one.objective <= most]
