"""How long a run still needs: each case's remaining samples, at the pace that it has shown."""

import statistics
from dataclasses import dataclass

from mlbench.results.record import CaseResult
from mlbench.runner.protocol import Reply
from mlbench.runner.schedule import wanted_samples


@dataclass(frozen=True)
class TimeLeft:
    """If it `is_limit`, it is what remains of the budget, and the run may well end sooner."""

    seconds: float
    is_limit: bool = False


class Forecast:
    def __init__(self) -> None:
        # Untimed seconds: of each case's first sample, which has the warm-up, and of the others.
        self._first: list[float] = []
        self._later: list[float] = []

    def note(self, reply: Reply) -> None:
        untimed = self._first if reply.library else self._later
        if reply.measurement:
            untimed.append(reply.overheads.preparing + reply.overheads.warming_up)

    def time_left(
        self, cases: list[CaseResult], repeats: int, budget_left: float | None
    ) -> TimeLeft | None:
        """A case that has not begun is taken to be like the others, unless a budget says more."""
        paces = {case.key: _pace(case) for case in cases if case.samples}
        waiting = [case for case in cases if case.status == "partial"]
        unknown = sum(case.key not in paces for case in waiting)
        limit = None if budget_left is None else TimeLeft(max(budget_left, 0), is_limit=True)
        if not paces or (unknown and limit):
            return limit
        usual = statistics.mean(paces.values())
        first, later = (statistics.median(one or [0]) for one in (self._first, self._later))
        work = unknown * first + sum(
            (wanted_samples(case, repeats) - len(case.samples))
            * (paces.get(case.key, usual) + later)
            for case in waiting
        )
        seconds = work / max(1, len({case.host for case in waiting if case.host}))
        return limit if limit and limit.seconds < seconds else TimeLeft(seconds)


def _pace(case: CaseResult) -> float:
    """Without a grid's search, whose settings are cases of their own. Each fold has a race."""
    searching = sum(sample.search_seconds or 0 for sample in case.samples)
    searching *= (-1 if case.folds else 0) if case.tune else 1
    return (sum(case.fit_seconds) + sum(case.predict_seconds or []) - searching) / len(case.samples)
