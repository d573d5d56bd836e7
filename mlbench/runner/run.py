"""Carry out a plan, saving the result as it goes."""

import contextlib
import itertools
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from mlbench.experiment.planning.plan import Plan
from mlbench.results import storage
from mlbench.results.record import CaseResult, Result
from mlbench.runner import resuming
from mlbench.runner.budget import Budget
from mlbench.runner.diagnostics import take_diagnostics
from mlbench.runner.executors.launch import Launcher, fork_servers
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import LocalExecutor
from mlbench.runner.ledger import Ledger, Observer
from mlbench.runner.notices import notify
from mlbench.runner.protocol import Reply, Step
from mlbench.runner.provenance.environment import empty_result
from mlbench.runner.retakes import Retakes
from mlbench.runner.schedule import Schedule
from mlbench.runner.staging import stage_dataset
from mlbench.runner.unselected import PlanAll, Unselected

_MOST_NAMES = 5


class Run:
    """`result` and `path` are set once the data is loaded, and stay valid if interrupted.

    `plan_all` is for a plan that is only part of its config. Resuming then keeps the other parts.
    """

    def __init__(
        self,
        plan: Plan,
        out: Path | None,
        observer: Observer,
        resume: bool = False,
        scheduler: str | None = None,
        plan_all: PlanAll | None = None,
    ) -> None:
        self._plan, self._observer = plan, observer
        self._resume, self._scheduler = resume, scheduler
        self._plan_all = plan_all
        self._selected: Result | None = None  # the part of `result` that runs, if not all does
        self.path = out
        self.result: Result | None = None

    def carry_out(self) -> None:
        earlier = storage.load_replaceable(self.path) if self.path else None
        with tempfile.TemporaryDirectory(prefix="mlbench-") as scratch:
            if self._scheduler is None:
                self._run_here(Path(scratch), earlier)
            else:
                self._run_on_cluster(self._scheduler, Path(scratch), earlier)

    def save(self) -> None:
        assert self.result
        self.result.seconds = time.monotonic() - self._plan.started
        if self.path:
            storage.save(self.result, self.path)
        else:
            self.path = storage.save_as_new(self.result)

    def _run_here(self, scratch: Path, earlier: Result | None) -> None:
        plan, config = self._plan, self._plan.config
        assert config.threads
        assert config.memory_limit
        limits = Limits(config.timeout, config.memory_limit)
        # Stopping a row ends its worker, and a fork replaces it at little cost to the budget.
        with (
            fork_servers(config.threads) as servers,
            LocalExecutor(config.threads, limits, scratch, Launcher(servers=servers)) as executor,
        ):
            ledger = self._open_ledger(scratch)
            executor.start(case for case in plan.cases if case.library not in plan.absent)
            self._begin(ledger.result, earlier, [ledger.result.environment.host], scratch)
            _sample_here(ledger, executor)

    def _run_on_cluster(self, address: str, scratch: Path, earlier: Result | None) -> None:
        from mlbench.runner.executors.cluster.connection import Cluster
        from mlbench.runner.executors.cluster.spreading import Spreader

        with contextlib.closing(Cluster(address, self._plan)) as cluster:
            cluster.admit_workers()
            ledger = self._open_ledger(scratch)
            cluster.describe(ledger.result.environment)
            self._begin(ledger.result, earlier, list(cluster.hosts), scratch)
            Spreader(cluster, ledger).take_samples()

    def _open_ledger(self, scratch: Path) -> Ledger:
        folders = {name: scratch / str(at) for at, name in enumerate(self._plan.datasets)}
        datasets = []
        for name, folder in folders.items():
            self._observer.loading(name)
            datasets.append(stage_dataset(self._plan, name, folder))
        result = empty_result(self._plan, datasets)
        return Ledger(self._plan, result, folders, self._observer, self._save_progress)

    def _save_progress(self) -> None:
        assert self.result
        if self._selected:  # a cluster replaces the cases that it starts again
            latest = {case.key: case for case in self._selected.cases}
            self.result.cases[:] = [latest.get(case.key, case) for case in self.result.cases]
        self.save()

    def _begin(
        self, result: Result, earlier: Result | None, hosts: list[str], scratch: Path
    ) -> None:
        if self._resume:
            others = Unselected(self._plan, self._plan_all, scratch) if self._plan_all else None
            earlier = earlier if self.path else self._find_earlier(result, others)
            if earlier:
                result = self._carry_over(earlier, result, hosts, others)
            else:
                notify(
                    "There is no earlier result of these cases to resume, so all of them will run."
                )
        elif earlier and resuming.is_unfinished(earlier):
            self._keep(earlier)  # --resume may have been forgotten
        self.result = result  # only now, or Ctrl-C could save an empty one over the earlier
        self.save()

    def _find_earlier(self, result: Result, others: Unselected | None) -> Result | None:
        """Configs may share a name, so it is the file with the most of this config's cases."""
        best, most = None, 0
        for path, saved in storage.saved_runs(self._plan.config.name):
            whole = others.added_to(result, saved) if others else result
            if (shared := resuming.shared_cases(saved, whole)) > most:
                self.path, best, most = path, saved, shared
            if not others and most == len(result.rows):
                break
        return best

    def _carry_over(
        self, earlier: Result, result: Result, hosts: list[str], others: Unselected | None
    ) -> Result:
        """Returns what is to be saved: `result`, and the unselected cases that still hold."""
        whole = others.added_to(result, earlier) if others else result
        unselected = {case.key for case in whole.cases} - {case.key for case in result.cases}
        losses = resuming.carry_over(earlier, whole, hosts, unselected)
        if others:
            restored = {case.key: case for case in whole.cases}
            result.cases[:] = [restored[case.key] for case in result.cases]
            used = {case.dataset for case in whole.cases}
            whole.datasets = [dataset for dataset in whole.datasets if dataset.name in used]
            self._selected = result
        kept = sum(len(case.samples) for case in whole.cases)
        found = sum(len(case.samples) for case in earlier.cases)
        notify(f"Resuming {self.path}: {kept:,} of its {found:,} samples still hold.")
        if losses:
            _explain(losses, earlier)
            self._keep(earlier)
        return whole

    def _keep(self, earlier: Result) -> None:
        assert self.path
        copy = storage.save_beside(earlier, self.path.parent, f"{self.path.stem}-earlier")
        notify(f"The whole earlier result is kept as {copy}.")


def _explain(losses: dict[resuming.Key, str], earlier: Result) -> None:
    names = defaultdict(list)
    for case in earlier.rows:
        if case.key in losses:
            names[losses[case.key]].append(f"{case.title} in {case.experiment}")
    for reason, listed in names.items():
        more = f" and {len(listed) - _MOST_NAMES:,} more" if len(listed) > _MOST_NAMES else ""
        notify(f"Dropped samples of {'; '.join(listed[:_MOST_NAMES])}{more}: {reason}.")


def _sample_here(ledger: Ledger, executor: LocalExecutor) -> None:
    result, config = ledger.result, ledger.result.config
    budget, retakes = Budget(config.budget, ledger.plan.started, result.cases), Retakes()

    def execute(case: CaseResult, step: Step) -> Reply:
        def sample() -> Reply:
            job = ledger.job(case, step)
            reply = budget.spend(job, lambda job: executor.execute(job, ledger.observer.tick))
            ledger.note_origin(case, reply, result.environment.host)
            return reply

        ledger.announce(case)
        # One of a search's many fits is not worth the pause.
        return sample() if case.setting else retakes.take(sample, budget.has_time_for)

    schedule = Schedule(
        result.cases, config.repeats, execute, budget.may_repeat, by_value=budget.is_set
    )
    for reply in itertools.chain(schedule.take_samples(), take_diagnostics(result, execute)):
        ledger.entered(reply)
    ledger.save()
