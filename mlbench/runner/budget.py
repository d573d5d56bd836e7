"""Share a run's wall time among its rows, so that no slow one starves the rest.

Work goes in the order of its value: the yardstick, a figure for each algorithm, their twins in
other libraries, and then repeats. Before each sample, the time left is divided afresh among the
rows of its turn. Those that have shown their pace keep what they need, up to an equal share. What
quick rows leave goes to slow ones. A grid is one row, whose settings divide its share.
The tuned rows of an experiment pool their shares in a race.
Compiling kernels for the first time is not charged.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from mlbench.experiment.planning.case import Key
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import NOT_STARTED, CaseResult
from mlbench.runner.protocol import Job, Reply, SearchOrder
from mlbench.runner.schedule import settings_by_row, turns_by_value

OVER_BUDGET = "it needs more than its share of the budget; raise --budget to include it"

# For starting Python, and for saving and printing the result.
_RESERVED_SECONDS = 0.8
_RESERVED_SHARE = 0.02
_MOST_RESERVED_SHARE = 0.2
_MOST_EQUAL_SHARES = 3
_WARM_UP_SECONDS = 0.5
# Stopping a row ends its worker, and the next row must start another.
_RESTART_SECONDS = 3
_CAUTION = 1.5
_FITS_A_DIAGNOSTIC = 3
_LAST_FIT = 3  # a search's fit on all its rows, in fits on some of them


@dataclass
class _SearchShare:
    """`needs` is what each setting that has begun still needs, and `needed` their sum."""

    granted: float
    unstarted: int
    needs: dict[str, float] = field(default_factory=dict)
    needed: float = 0
    slowest: float = 0


class Budget:
    """With `seconds` of None it allows everything."""

    def __init__(
        self,
        seconds: float | None,
        started: float,
        cases: list[CaseResult],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.is_set, self._cases, self._clock = seconds is not None, cases, clock
        whole = seconds or 0
        reserved = min(_RESERVED_SECONDS + _RESERVED_SHARE * whole, _MOST_RESERVED_SHARE * whole)
        self._ends = started + whole - reserved
        # Places, because a case is replaced when its experiment starts again.
        self._places = {case.key: at for at, case in enumerate(cases)}
        self._turns = [[case.key for case in turn] for turn in turns_by_value(cases)]
        self._turn_of = {key: turn for turn in self._turns for key in turn}
        self._settings = {key: len(found) for key, found in settings_by_row(cases).items()}
        self._searches: dict[Key, _SearchShare] = {}

    def excuse(self, seconds: float) -> None:
        """Do not count these, which went on compiling for the first time."""
        self._ends += seconds

    def spend(self, job: Job, execute: Callable[[Job], Reply]) -> Reply:
        """Carry out `job` within its share, or refuse it if that is hopeless."""
        if not self.is_set:
            return execute(job)
        case = self._case(job.case.key)
        row = self._case(case.row_key)
        left, started = self._left(), self._clock()
        allowance = min(left, self._allowance(case, row, job))
        if allowance > 0:
            reply = execute(job.model_copy(update={"allowance": allowance, "time_left": left}))
        else:
            reply = Reply(status="budget", reason=OVER_BUDGET if case.samples else NOT_STARTED)
        self._ends += reply.uncached_seconds
        if case is not row and (search := self._searches.get(row.key)):
            _charge(search, case, reply, self._clock() - started - reply.uncached_seconds)
        return reply

    def remaining(self) -> float | None:
        return self._left() if self.is_set else None

    def share_of(self, rows: list[CaseResult]) -> float:
        """What the rows of a race may take together, if every row that is owed gets as much."""
        if not self.is_set:
            return math.inf
        racing = {row.key for row in rows}
        others = [row for row in self._owed() if row.key not in racing and not row.is_yardstick]
        return self._left() * len(racing) / (len(racing) + len(others))

    def has_time_for(self, seconds: float) -> bool:
        """Whether work that is not owed, such as a retake, may take so long."""
        return not self.is_set or _CAUTION * seconds < self._left() / (1 + len(self._owed()))

    def may_repeat(self, case: CaseResult) -> bool:
        """Whether this row, and every one that is quicker, can go round again."""
        if not self.is_set:
            return True
        waiting = [row for row in self._rows() if row.status == "partial"]
        costs = {row.key: _cost(row) for row in waiting}
        if case.races and case.folds:  # new folds need a new race, which all its rows enter
            raced = [row for row in waiting if row.races and row.experiment == case.experiment]
            searches = [one.search_seconds or 0 for row in raced for one in row.samples]
            rounds = len(case.samples) / case.samples_a_repeat
            return (
                2 * (sum(searches) / rounds + sum(costs[row.key] for row in raced)) < self._left()
            )
        own = _cost(case)
        return _CAUTION * sum(cost for cost in costs.values() if cost <= own) < self._left()

    def _case(self, key: Key) -> CaseResult:
        return self._cases[self._places[key]]

    def _rows(self) -> list[CaseResult]:
        return [self._case(key) for turn in self._turns for key in turn]

    def _owed(self, rows: list[CaseResult] | None = None) -> list[CaseResult]:
        return [row for row in rows or self._rows() if row.status == "partial" and not row.measured]

    def _left(self) -> float:
        return self._ends - self._clock()

    def _allowance(self, case: CaseResult, row: CaseResult, job: Job) -> float:
        left = self._left()
        if job.step.diagnostic:
            return left if left > _FITS_A_DIAGNOSTIC * case.fit_seconds[0] else 0
        if isinstance(job.step.search, SearchOrder) and job.step.search.seconds:
            return job.step.search.seconds
        if row.measured or row.races:  # a race shares out its own time
            return left
        share, most = self._share(row)
        if case is not row:
            search = self._searches.setdefault(row.key, _SearchShare(most, self._settings[row.key]))
            return _of_setting(search, case, min(share, search.granted))
        if row.grid:  # its search has been paid for
            return share
        if case.samples:
            return share if _need(case) <= share else 0
        return most * min(1, 2 / case.samples_a_repeat) + _WARM_UP_SECONDS

    def _share(self, row: CaseResult) -> tuple[float, float]:
        """What the other rows of its turn leave, and how much of that it may take at first."""
        owed = self._owed([self._case(key) for key in self._turn_of[row.key]])
        left = self._left()
        equal = left / max(len(owed), 1)
        kept = sum(
            min(_need(other), equal) if other.samples else max(equal / 2, _RESTART_SECONDS)
            for other in owed
            if other is not row
        )
        share = max(left - kept, equal)
        return share, min(share, _MOST_EQUAL_SHARES * equal) if len(owed) > 1 else share


def _of_setting(search: _SearchShare, setting: CaseResult, share: float) -> float:
    """Settings that have begun come first, so that a grid that is too large still has a winner."""
    if setting.label in search.needs:
        return share if search.needs[setting.label] <= share else 0
    last_fits = _LAST_FIT * search.slowest * (setting.folds or 1)
    free = share - _CAUTION * search.needed - last_fits
    if free <= search.slowest * setting.samples_a_repeat:
        return 0
    return free / setting.samples_a_repeat * (2 if search.unstarted == 1 else 1) + _WARM_UP_SECONDS


def _charge(search: _SearchShare, setting: CaseResult, reply: Reply, seconds: float) -> None:
    """Before the reply is entered in the setting."""
    search.granted -= seconds
    search.unstarted -= setting.label not in search.needs
    pace = reply.measurement.seconds if reply.measurement else 0
    need = pace * max(0, setting.samples_a_repeat - len(setting.samples) - 1)
    search.needed += need - search.needs.get(setting.label, 0)
    search.needs[setting.label], search.slowest = need, max(search.slowest, pace)


def _cost(case: CaseResult) -> float:
    return median_time(case, "total") or 0


def _need(case: CaseResult) -> float:
    """The time that the rest of its first repeat will take, at its best pace so far."""
    pace = min(case.fit_seconds) + min(case.predict_seconds or [0])
    return pace * (case.samples_a_repeat - len(case.samples))
