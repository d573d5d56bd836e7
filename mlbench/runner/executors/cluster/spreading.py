"""Give each host an experiment at a time, because an experiment's times are compared.

Each experiment has a driver of its own, in a thread of its own.
"""

import contextlib
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from mlbench.errors import InputError
from mlbench.experiment.planning.case import Case, Key
from mlbench.results.record import CaseResult
from mlbench.runner.driver import Driver
from mlbench.runner.executors.cluster.connection import Cluster, Host, WorkerLost
from mlbench.runner.executors.executor import Executor, Tick
from mlbench.runner.ledger import Ledger
from mlbench.runner.notices import notify
from mlbench.runner.protocol import Job, Reply
from mlbench.runner.provenance.code import digest_of
from mlbench.runner.schedule import Execute, Order

_MOST_LOSSES = 3
_MOST_HOSTS = 1024
_TICK_SECONDS = 0.5


def place(cases: list[CaseResult], home: str, hosts: list[str]) -> dict[Key, str]:
    """The host of each case of an experiment.

    A search's time is the sum of its settings'. They are spread only if every row searches the
    same grid, each setting on one host for all rows, so that every sum has the same mix of hosts.
    """
    rows = [case for case in cases if case.setting is None]
    is_spread = all(row.grid == rows[0].grid and not row.warm_start for row in rows)
    turns = itertools.cycle(sorted(hosts, key=lambda host: host != home) if is_spread else [home])
    chosen = {digest_of(None): home} | {digest_of(c.setting): c.host for c in cases if c.host}
    for case in cases:
        if (setting := digest_of(case.setting)) not in chosen:
            chosen[setting] = next(turns)
    return {case.key: chosen[digest_of(case.setting)] for case in cases}


@dataclass
class ClusterExecutor(Executor):
    """Its caller holds `turn`, which is let go only to wait for a host."""

    cluster: Cluster
    places: dict[Key, Host]
    turn: threading.Lock

    def execute(self, job: Job, tick: Tick) -> Reply:
        with self._waiting():
            return self.cluster.execute(self.places[job.case.key], job)

    def host_of(self, case: Case) -> str:
        return self.places[case.key].facts.machine.host

    def starmap(self, execute: Execute, orders: list[Order]) -> Iterable[Reply]:
        def in_turn(order: Order) -> Reply:
            with self.turn:
                return execute(*order)

        # A queue for each host, so that none is idle while another works through its share.
        hosts = [self.host_of(case) for case, _ in orders]
        with self._waiting(), contextlib.ExitStack() as stack:
            queues = {host: stack.enter_context(ThreadPoolExecutor(1)) for host in set(hosts)}
            sent = [queues[host].submit(in_turn, order) for host, order in zip(hosts, orders)]
            return [future.result() for future in sent]

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        self.turn.release()
        try:
            yield
        finally:
            self.turn.acquire()


class Spreader:
    def __init__(
        self, cluster: Cluster, ledger: Ledger, driver_on: Callable[[Executor], Driver]
    ) -> None:
        self._cluster, self._ledger, self._result = cluster, ledger, ledger.result
        self._driver_on = driver_on
        self._turn = threading.Lock()  # held by whichever thread is using the result
        self._pending = list(dict.fromkeys(case.experiment for case in self._result.cases))
        self._running: dict[Future[None], tuple[str, str]] = {}
        self._losses: Counter[str] = Counter()

    def take_samples(self) -> None:
        with ThreadPoolExecutor(_MOST_HOSTS) as threads:
            try:
                while self._pending or self._running:
                    self._cluster.admit_workers()
                    with self._turn:
                        self._cluster.describe(self._result.environment)
                        self._hand_out(threads)
                    for future in wait(self._running, _TICK_SECONDS, FIRST_COMPLETED).done:
                        self._collect(future)
                    with self._turn:
                        self._ledger.tick(f"{len(self._running)} experiments running")
            finally:
                self._cluster.stopping.set()

    def _cases(self, experiment: str) -> list[CaseResult]:
        return [case for case in self._result.cases if case.experiment == experiment]

    def _hand_out(self, threads: ThreadPoolExecutor) -> None:
        hosts = self._cluster.hosts
        for experiment in list(self._pending):
            taken = {home for _, home in self._running.values()}
            if not (free := [name for name in hosts if name not in taken]):
                return
            cases = self._cases(experiment)
            if any(case.host not in hosts for case in cases if case.host):
                if all(case.status != "partial" for case in cases):
                    self._pending.remove(experiment)
                    continue
                self._ledger.start_over(experiment)
                cases = self._cases(experiment)
            home = next((case.host for case in cases if case.host and not case.setting), free[0])
            if home in free:
                places = {key: hosts[name] for key, name in place(cases, home, [*hosts]).items()}
                self._running[threads.submit(self._run, cases, places)] = experiment, home
                self._pending.remove(experiment)

    def _collect(self, future: Future[None]) -> None:
        experiment, _ = self._running.pop(future)
        try:
            future.result()
        except WorkerLost as lost:
            self._losses[experiment] += 1
            if self._losses[experiment] == _MOST_LOSSES:
                advice = "See their logs. --resume continues."
                message = f"{_MOST_LOSSES} workers were lost during {experiment!r}. {advice}"
                raise InputError(message) from None
            with self._turn:
                if any(case.status == "partial" for case in self._cases(experiment)):
                    notify(f"The worker {lost} was lost, so {experiment} starts again.")
                    self._ledger.start_over(experiment)
                    self._pending.insert(0, experiment)

    def _run(self, cases: list[CaseResult], places: dict[Key, Host]) -> None:
        driver = self._driver_on(ClusterExecutor(self._cluster, places, self._turn))
        with self._turn:
            driver.take_samples(cases, self._result.config.repeats)
            driver.take_diagnostics(cases, self._result.datasets)
            self._ledger.save()
