"""Carry out a plan, here or on a cluster, saving the result as it goes."""

import contextlib
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mlbench.experiment.planning.case import Case
from mlbench.experiment.planning.plan import Plan
from mlbench.results import storage
from mlbench.results.record import Result
from mlbench.runner.budget import Budget
from mlbench.runner.compiling.ahead import can_keep_kernels, precompile, uncompiled
from mlbench.runner.driver import Driver
from mlbench.runner.executors.launch import ForkServer, Launcher, fork_servers
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import LocalExecutor
from mlbench.runner.ledger import Ledger, Observer
from mlbench.runner.notices import notify
from mlbench.runner.predictions.spool import Spool
from mlbench.runner.provenance.environment import empty_result
from mlbench.runner.resume.earlier import find_earlier, is_unfinished, keep_a_copy, resume
from mlbench.runner.resume.unselected import PlanAll, Unselected
from mlbench.runner.retakes import Retakes
from mlbench.runner.staging import stage_datasets


@dataclass
class Run:
    """`result` and `path` are set once the data is loaded, and stay valid if interrupted.

    `plan_all` is for a plan that is only part of its config. Resuming then keeps the other parts.
    A `spool` gets the predictions. `servers` were started early, for the likely thread count.
    """

    plan: Plan
    path: Path | None
    observer: Observer
    resumes: bool = False
    scheduler: str | None = None
    plan_all: PlanAll | None = None
    spool: Spool | None = None
    servers: dict[int, ForkServer] = field(default_factory=dict)
    result: Result | None = None

    def carry_out(self) -> None:
        earlier = storage.load_replaceable(self.path) if self.path else None
        with tempfile.TemporaryDirectory(prefix="mlbench-") as scratch:
            if self.scheduler is None:
                self._run_here(Path(scratch), earlier)
            else:
                self._run_on_cluster(self.scheduler, Path(scratch), earlier)

    def save(self) -> None:
        assert self.result
        self.result.seconds = time.monotonic() - self.plan.started
        if self.path:
            storage.save(self.result, self.path)
        else:
            self.path = storage.save_as_new(self.result)

    def _run_here(self, scratch: Path, earlier: Result | None) -> None:
        plan, threads = self.plan, self.plan.config.threads or 1
        is_ready = threads in self.servers
        # Stopping a row ends its worker, and a fork replaces it at little cost to the budget.
        with (
            contextlib.nullcontext(self.servers) if is_ready else fork_servers(threads) as servers,
            LocalExecutor(Limits.of(plan.config), scratch, Launcher(servers=servers)) as executor,
        ):
            folders, ledger = self._stage(scratch)
            result = ledger.result
            executor.start(case for case in plan.cases if case.library not in plan.absent)
            budget = ledger.budget = self._begin(
                result, earlier, [result.environment.host], scratch
            )
            budget.excuse(self._precompile(result, folders, Launcher(servers=servers)))
            driver = Driver(
                plan,
                folders,
                executor,
                ledger,
                budget,
                Retakes(),
                keeps_predictions=bool(self.spool),
            )
            driver.take_samples(result.cases, plan.config.repeats)
            driver.take_diagnostics(result.cases, result.datasets)
            ledger.save()

    def _precompile(self, result: Result, folders: dict[str, Path], launcher: Launcher) -> float:
        """Returns the seconds that it took. A lone family is left to its own warm-up."""
        waiting: list[Case] = [case for case in result.cases if case.status == "partial"]
        families, began = uncompiled(waiting, result.datasets), time.monotonic()
        if len(families) < 2 or not can_keep_kernels():
            return 0
        precompile(families, self.plan, folders, launcher, self.observer.compiled)
        result.overhead_seconds.compiling += (seconds := time.monotonic() - began)
        return seconds

    def _run_on_cluster(self, address: str, scratch: Path, earlier: Result | None) -> None:
        from mlbench.runner.executors.cluster.connection import Cluster
        from mlbench.runner.executors.cluster.spreading import Spreader

        with contextlib.closing(Cluster(address, self.plan)) as cluster:
            cluster.admit_workers()
            folders, ledger = self._stage(scratch)
            cluster.describe(ledger.result.environment)
            hosts = list(cluster.hosts)
            budget = ledger.budget = self._begin(ledger.result, earlier, hosts, scratch)
            driver_on = partial(
                Driver,
                self.plan,
                folders,
                listener=ledger,
                budget=budget,
                keeps_predictions=bool(self.spool),
            )
            Spreader(cluster, ledger, driver_on).take_samples()

    def _stage(self, scratch: Path) -> tuple[dict[str, Path], Ledger]:
        folders, datasets = stage_datasets(self.plan, scratch, self.observer.loading, self.spool)
        running = empty_result(self.plan, datasets)
        save = partial(self._save_with, running)
        return folders, Ledger(self.plan, running, self.observer, save, self.spool)

    def _save_with(self, running: Result) -> None:
        """`running` may be only part of `result`, and a cluster replaces cases that start again."""
        assert self.result
        latest = {case.key: case for case in running.cases}
        self.result.cases[:] = [latest.get(case.key, case) for case in self.result.cases]
        self.save()

    def _begin(
        self, running: Result, earlier: Result | None, hosts: list[str], scratch: Path
    ) -> Budget:
        whole, others = running, self.plan_all and Unselected(self.plan, self.plan_all, scratch)
        if self.resumes and not self.path:
            self.path, earlier = find_earlier(running, others)
        if earlier and self.path:
            if self.resumes:
                whole = resume(earlier, self.path, running, hosts, others)
            elif is_unfinished(earlier):
                keep_a_copy(earlier, self.path)  # --resume may have been forgotten
        elif self.resumes:
            notify("There is no earlier result of these cases to resume, so all of them will run.")
        self.result = whole  # only now, or Ctrl-C could save an empty one over the earlier
        self.save()
        return Budget(self.plan.config.budget, self.plan.started, running.cases)
