"""The one loop that takes samples: for a local run, an experiment on a cluster, or a side of a
check. The schedule says which sample is next, the budget for how long, and the executor where."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import CaseResult, DatasetRecord
from mlbench.runner.budget import Budget
from mlbench.runner.diagnostics import take_diagnostics
from mlbench.runner.executors.executor import Executor
from mlbench.runner.protocol import Job, Reply, Step
from mlbench.runner.racing.holding import Racing, Standings
from mlbench.runner.retakes import Retakes
from mlbench.runner.schedule import Entered, Schedule


class Listener:
    """Hears of each sample. A reply that is `received` may be taken again, and never `entered`."""

    def began(self, case: CaseResult) -> None: ...
    def tick(self, activity: str) -> None: ...
    def received(self, case: CaseResult, reply: Reply, host: str) -> None: ...
    def entered(self, case: CaseResult, reply: Reply) -> None: ...
    def searched(self, reply: Reply) -> None: ...


@dataclass
class Driver:
    """`folders` hold the plan's datasets. `tunes` and `keeps_predictions` are for each `Job`."""

    plan: Plan
    folders: dict[str, Path]
    executor: Executor
    listener: Listener
    budget: Budget = field(default_factory=lambda: Budget(None, 0, []))
    retakes: Retakes | None = None
    tunes: bool = True
    keeps_predictions: bool = False

    def take_samples(self, cases: list[CaseResult], repeats: int) -> None:
        budget, starmap = self.budget, self.executor.starmap
        schedule = Schedule(
            cases, repeats, self._execute, budget.may_repeat, starmap, budget.is_set, self._race
        )
        self._pass_on(schedule.take_samples())

    def take_diagnostics(self, cases: list[CaseResult], datasets: list[DatasetRecord]) -> None:
        self._pass_on(take_diagnostics(cases, datasets, self.plan.config.trace, self._execute))

    def _race(self, rows: list[CaseResult], step: Step, splits: int) -> Standings:
        return Racing(rows, step, splits, self._execute, self.budget).standings()

    def _pass_on(self, entered: Iterable[Entered]) -> None:
        for case, reply in entered:
            self.listener.entered(case, reply)

    def _execute(self, case: CaseResult, step: Step) -> Reply:
        config, listener = self.plan.config, self.listener
        job = Job(
            case=case,
            data=self.folders[case.dataset],
            step=step,
            seed=config.seed,
            threads=case.threads or config.threads or 1,
            import_paths=self.plan.import_paths,
            tunes=self.tunes and not case.is_yardstick,
            keeps_predictions=self.keeps_predictions and case.setting is None,
        )

        def sample() -> Reply:
            reply = self.budget.spend(job, lambda job: self.executor.execute(job, listener.tick))
            listener.received(case, reply, self.executor.host_of(case))
            return reply

        listener.began(case)
        if step.search:
            listener.searched(reply := sample())
            return reply
        if self.retakes is None or case.setting:  # one of a search's fits is not worth the pause
            return sample()
        return self.retakes.take(sample, self.budget.has_time_for)
