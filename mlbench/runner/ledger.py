"""A run's result as it grows: where each sample came from, how many are left, and saving."""

from collections.abc import Callable
from typing import Protocol

from mlbench.experiment.planning.case import Case
from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import CaseResult, Result
from mlbench.runner.budget import Budget
from mlbench.runner.driver import Listener
from mlbench.runner.forecast import Forecast, TimeLeft
from mlbench.runner.predictions.spool import Spool
from mlbench.runner.protocol import Reply
from mlbench.runner.provenance.identity import Identities
from mlbench.runner.schedule import samples_left
from mlbench.runner.throttle import Throttle

_TRIFLING_SAVE_SECONDS, _TRIFLING_COUNT_SECONDS = 5e-3, 1e-3


class Observer(Protocol):
    def loading(self, dataset: str) -> None: ...
    def compiled(self, done: int, total: int) -> None: ...
    def expect(self, left: TimeLeft | None) -> None: ...
    def began(self, case: Case, samples_left: int) -> None: ...
    def tick(self, activity: str) -> None: ...
    def ended(self, case: Case, reply: Reply) -> None: ...


class Ledger(Listener):
    """Call `save` after the last sample, which may be unsaved. Set `budget` once there is one."""

    def __init__(
        self,
        plan: Plan,
        result: Result,
        observer: Observer,
        save: Callable[[], None],
        spool: Spool | None,
    ) -> None:
        self.result, self.save, self._plan, self._observer = result, save, plan, observer
        self._spool, self._forecast = spool, Forecast()
        self.budget: Budget | None = None
        # Both take time in proportion to the cases, and so cannot follow each of very many samples.
        self._saving = Throttle(save, _TRIFLING_SAVE_SECONDS)
        self._counting = Throttle(self._count_samples, _TRIFLING_COUNT_SECONDS)
        self._samples_left = 0
        self._identities = Identities(result, plan.import_paths)
        for case in result.cases:
            if case.library not in plan.absent:
                case.identity = self._identities.of(case)

    def began(self, case: CaseResult) -> None:
        self._counting.run_if_due()
        self._observer.began(case, self._samples_left)

    def tick(self, activity: str) -> None:
        self._observer.tick(activity)

    def received(self, case: CaseResult, reply: Reply, host: str) -> None:
        case.host = case.host or host
        if reply.library:
            self.result.environment.libraries[case.library] = reply.library
            if reply.library.code_hash != self._identities.code_hash(case):
                case.identity = None  # the code was edited during the run

    def entered(self, case: CaseResult, reply: Reply) -> None:
        self._samples_left -= self._samples_left > 0
        self.result.overhead_seconds.add(reply.overheads)
        self._forecast.note(reply)
        self._counting.run_if_due()
        self._saving.run_if_due()
        if self._spool:
            self._spool.add(case, reply)
        self._observer.ended(case, reply)

    def searched(self, reply: Reply) -> None:
        self.result.overhead_seconds.add(reply.overheads)

    def start_over(self, experiment: str) -> None:
        for at, case in enumerate(self._plan.cases):
            if case.experiment == experiment and case.library not in self._plan.absent:
                self.result.cases[at] = fresh = CaseResult(**case.model_dump())
                fresh.identity = self._identities.of(fresh)

    def _count_samples(self) -> None:
        cases, repeats = self.result.cases, self.result.config.repeats
        self._samples_left = samples_left(cases, repeats)
        budget_left = self.budget.remaining() if self.budget else None
        self._observer.expect(self._forecast.time_left(cases, repeats, budget_left))
