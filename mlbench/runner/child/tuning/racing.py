"""Find the quickest of several setups in bounded time, by racing them on more and more rows.

Each round has four times the rows of the last, up to all of them. A run cannot be interrupted, so
one starts only if its forecast fits in the time left: a slow model never gets to the full size.
Setups are ranked by their forecast for all the rows, not by their time on a few, where fixed
costs such as waking threads decide. Fit and predict each have a speed-up of their own, so each
gets the threads that suit it.
"""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mlbench.runner.child.tuning.setups import Setup, Threads

_GROWTH = 4
_STEEPEST_POWER = 3
# A quick run is repeated, and the first, which may import something, left out. The mean of the
# rest counts, not the best: pools that spin against each other are quick now and then.
_MOST_RUNS = 3
_REPEAT_UNDER_SECONDS = 0.1
# A setup that is cheaper than this stays in the race, however it has done on fewer rows.
_CHEAP_SECONDS = 0.5
_HOPELESS = 3
_LAGGING = 2
# The last round leaves out its least promising setups once it has lasted both of these.
_FINAL_SECONDS = 3
_FINAL_RUNS = 10
_TIE = 1.1
# A phase gets other threads only for a clear gain, since a short one is timed less surely.
_CLEAR_GAIN = 1.25
_LEAST_SECONDS = 1e-9
_OBJECTIVE_TOLERANCE = 0.01


@dataclass(frozen=True)
class Timing:
    seconds: float
    objective: float | None = None
    predict_seconds: float = 0  # of `seconds`


@dataclass(frozen=True)
class Winner:
    """`by_phase` is `setup` with each phase's quickest threads, a pairing that has not been run.

    `rows` is the most that it ran on.
    """

    setup: Setup
    by_phase: Setup
    rows: int


@dataclass
class _Trend:
    seconds_by_rows: dict[int, float] = field(default_factory=dict)

    def enter(self, rows: int, times: list[float]) -> None:
        self.seconds_by_rows[rows] = max(statistics.mean(times[1:] or times), _LEAST_SECONDS)

    def forecast(self, rows: int) -> float:
        """The higher of a line and a power law through its last two times."""
        *earlier, (size, seconds) = self.seconds_by_rows.items()
        if not earlier:
            return seconds * rows / size
        smaller, before = earlier[-1]
        line = seconds + max(0, seconds - before) * (rows - size) / (size - smaller)
        power = math.log(seconds / before) / math.log(size / smaller)
        return max(line, seconds * (rows / size) ** min(power, _STEEPEST_POWER))


@dataclass(eq=False)
class _Entrant:
    setup: Setup
    total: _Trend = field(default_factory=_Trend)
    fit: _Trend = field(default_factory=_Trend)
    predict: _Trend = field(default_factory=_Trend)
    objective: float | None = None

    def enter(self, rows: int, timings: list[Timing]) -> None:
        self.total.enter(rows, [one.seconds for one in timings])
        self.fit.enter(rows, [one.seconds - one.predict_seconds for one in timings])
        self.predict.enter(rows, [one.predict_seconds for one in timings])
        self.objective = timings[-1].objective

    def forecast(self, rows: int) -> float:
        return self.total.forecast(rows)

    def cost(self, rows: int) -> float:
        """What to allow for its next run. One time shows no trend, so it may be quadratic."""
        return self.forecast(rows) * (_GROWTH if len(self.total.seconds_by_rows) == 1 else 1)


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
    ) -> Winner | None:
        """None if too little could be tried.

        Ties go to the earlier setup. The first took `rehearsal_seconds` on `fewest_rows`.
        """
        sizes = [rows]
        while sizes[0] // _GROWTH >= fewest_rows:
            sizes.insert(0, sizes[0] // _GROWTH)
        cost = rehearsal_seconds * max(1, sizes[0] / fewest_rows)
        entrants, reached = self._first_round(setups, sizes[0], cost), sizes[0]
        for size in sizes[1:]:
            if _is_telling(sizes, reached):
                entrants = _contenders(entrants, reached, size, rows)
            if not (advanced := self._round(entrants, size, rows)):
                break
            entrants, reached = advanced, size
        if not entrants or not _is_telling(sizes, reached):
            return None
        entrants = [one for one in entrants if not _lags(one, entrants, reached)]
        least = min(one.forecast(rows) for one in entrants)
        best = next(one for one in entrants if one.forecast(rows) <= _TIE * least)
        return Winner(best.setup, _with_threads_by_phase(best, entrants, rows), reached)

    def _left(self) -> float:
        return self._ends - self._clock()

    def _first_round(self, setups: list[Setup], size: int, cost: float) -> list[_Entrant]:
        finished: list[_Entrant] = []
        if 2 * cost > self._left():
            return finished
        for entrant in map(_Entrant, setups):
            if self._time(entrant, size, cost):
                finished.append(entrant)
                cost = entrant.total.seconds_by_rows[size]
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
            best = min((one.total.seconds_by_rows[size] for one in finished), default=math.inf)
            if size == rows and self._clock() - started > max(_FINAL_SECONDS, _FINAL_RUNS * best):
                break
        return _accurate([one for one in entrants if one in finished], entrants[0].setup.solver)

    def _time(self, entrant: _Entrant, size: int, cost: float) -> bool:
        """False if it failed, or there was no time for it."""
        runs: list[Timing] = []
        while len(runs) < _MOST_RUNS and sum(run.seconds for run in runs) < _REPEAT_UNDER_SECONDS:
            if cost > self._left():
                break
            if (timing := self._run(entrant.setup, size, cost)) is None:
                return False
            runs.append(timing)
            entrant.enter(size, runs)
        return bool(runs)


def _differing_in_threads(entrant: _Entrant, entrants: list[_Entrant]) -> list[_Entrant]:
    setup = entrant.setup
    return [one for one in entrants if replace(one.setup, threads=setup.threads) == setup]


def _lags(entrant: _Entrant, entrants: list[_Entrant], size: int) -> bool:
    """Pools that spin against each other look like a fixed cost, but more rows do not end it."""
    least = min(one.forecast(size) for one in _differing_in_threads(entrant, entrants))
    return entrant.forecast(size) > _LAGGING * least


def _with_threads_by_phase(best: _Entrant, entrants: list[_Entrant], rows: int) -> Setup:
    alike = _differing_in_threads(best, entrants)

    def quickest(trend: Callable[[_Entrant], _Trend]) -> Threads:
        rival = min(alike, key=lambda one: trend(one).forecast(rows))
        gain = trend(best).forecast(rows) / trend(rival).forecast(rows)
        return (rival if gain > _CLEAR_GAIN else best).setup.threads

    fit, predict = quickest(lambda one: one.fit), quickest(lambda one: one.predict)
    return replace(best.setup, threads=fit, predict_threads=None if predict == fit else predict)


def _is_telling(sizes: list[int], reached: int) -> bool:
    """Whether there is a trend to go by, or else a size that is near the full one."""
    return reached > sizes[0] or len(sizes) <= 2


def _contenders(entrants: list[_Entrant], reached: int, size: int, rows: int) -> list[_Entrant]:
    """Without those that would be costly to run again, and are far behind or tie an earlier one."""
    trusted = [one for one in entrants if not _lags(one, entrants, reached)]
    least = min((one.forecast(rows) for one in trusted), default=0)
    kept: list[_Entrant] = []
    for entrant in entrants:
        forecast = entrant.forecast(rows)
        earlier = (other for other in kept if other in trusted)
        is_tied = any(1 / _TIE < forecast / other.forecast(rows) < _TIE for other in earlier)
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
