"""A run's result as it grows: what to ask a worker, and where the answer goes."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from mlbench.experiment.planning.case import Case
from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import CaseResult, Result
from mlbench.runner.protocol import Job, Reply, Step
from mlbench.runner.provenance.identity import Identities
from mlbench.runner.schedule import samples_left
from mlbench.runner.throttle import Throttle

_TRIFLING_SAVE_SECONDS, _TRIFLING_COUNT_SECONDS = 5e-3, 2e-4


class Observer(Protocol):
    def loading(self, dataset: str) -> None: ...
    def began(self, case: Case, samples_left: int) -> None: ...
    def tick(self, activity: str) -> None: ...
    def ended(self, reply: Reply) -> None: ...


class Ledger:
    """`folders` hold the datasets. Call `save` after the last sample, which may be unsaved."""

    def __init__(
        self,
        plan: Plan,
        result: Result,
        folders: dict[str, Path],
        observer: Observer,
        save: Callable[[], None],
    ) -> None:
        self.plan, self.result, self.observer = plan, result, observer
        self._folders, self.save = folders, save
        # Both take time in proportion to the cases, and so cannot follow each of very many samples.
        self._saving = Throttle(save, _TRIFLING_SAVE_SECONDS)
        self._counting = Throttle(self._count_samples, _TRIFLING_COUNT_SECONDS)
        self._samples_left = 0
        self._identities = Identities(result, plan.import_paths)
        for case in result.cases:
            if case.library not in plan.absent:
                case.identity = self._identities.of(case)

    def job(self, case: CaseResult, step: Step) -> Job:
        return Job(
            case=case,
            data=self._folders[case.dataset],
            step=step,
            seed=self.result.config.seed,
            threads=case.threads or self.result.environment.threads,
            import_paths=self.plan.import_paths,
        )

    def announce(self, case: CaseResult, is_entered: bool = False) -> None:
        self._samples_left -= self._samples_left > 1
        self._counting.run_if_due()
        self.observer.began(case, self._samples_left + is_entered)

    def _count_samples(self) -> None:
        self._samples_left = samples_left(self.result.cases, self.result.config.repeats)

    def note_origin(self, case: CaseResult, reply: Reply, host: str) -> None:
        case.host = case.host or host
        if reply.library:
            self.result.environment.libraries[case.library] = reply.library
            if reply.library.code_hash != self._identities.code_hash(case):
                case.identity = None  # the code was edited during the run

    def entered(self, reply: Reply) -> None:
        self.result.overhead_seconds.add(reply.overheads)
        self._saving.run_if_due()
        self.observer.ended(reply)

    def start_over(self, experiment: str) -> None:
        for at, case in enumerate(self.plan.cases):
            if case.experiment == experiment and case.library not in self.plan.absent:
                self.result.cases[at] = fresh = CaseResult(**case.model_dump())
                fresh.identity = self._identities.of(fresh)
