"""Give each host an experiment at a time, because an experiment's times are compared.

Each experiment follows the same schedule as in a local run, in a thread of its own.
"""

import contextlib
import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from mlbench.errors import InputError
from mlbench.results.record import CaseResult
from mlbench.runner.budget import Budget
from mlbench.runner.diagnostics import take_diagnostics
from mlbench.runner.executors.cluster.connection import Cluster, Host, WorkerLost
from mlbench.runner.ledger import Ledger
from mlbench.runner.notices import notify
from mlbench.runner.protocol import Job, Reply, Step
from mlbench.runner.provenance.code import digest_of
from mlbench.runner.schedule import Order, Schedule

_MOST_LOSSES = 3
_MOST_HOSTS = 1024
_TICK_SECONDS = 0.5


def place(cases: list[CaseResult], home: str, hosts: list[str]) -> dict[tuple[str, ...], str]:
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


class Spreader:
    def __init__(self, cluster: Cluster, ledger: Ledger) -> None:
        self._cluster, self._ledger, self._result = cluster, ledger, ledger.result
        self._budget = Budget(self._result.config.budget, ledger.plan.started, self._result.cases)
        # Held by whichever thread is using the result, and let go only to wait for a host.
        self._turn = threading.Lock()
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
                        self._ledger.observer.tick(f"{len(self._running)} experiments running")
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

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()

    def _run(self, cases: list[CaseResult], places: dict[tuple[str, ...], Host]) -> None:
        ledger = self._ledger

        def send(job: Job) -> Reply:
            with self._waiting():
                return self._cluster.execute(places[job.case.key], job)

        def execute(case: CaseResult, step: Step) -> Reply:
            reply = self._budget.spend(ledger.job(case, step), send)
            ledger.note_origin(case, reply, places[case.key].facts.host)
            asked[id(reply)] = case
            return reply

        def execute_in_turn(order: Order) -> Reply:
            with self._turn:
                return execute(*order)

        def execute_all(orders: list[Order]) -> list[Reply]:
            # A queue for each host, so that none is idle while another works through its share.
            names = [places[case.key].address for case, _ in orders]
            with self._waiting(), contextlib.ExitStack() as stack:
                queues = {name: stack.enter_context(ThreadPoolExecutor(1)) for name in set(names)}
                sent = [queues[name].submit(execute_in_turn, o) for name, o in zip(names, orders)]
                return [future.result() for future in sent]

        asked: dict[int, CaseResult] = {}
        with self._turn:
            repeats, part = (
                self._result.config.repeats,
                self._result.model_copy(update={"cases": cases}),
            )
            budget = self._budget
            schedule = Schedule(
                cases, repeats, execute, budget.may_repeat, execute_all, budget.is_set
            )
            for reply in itertools.chain(schedule.take_samples(), take_diagnostics(part, execute)):
                ledger.announce(asked.pop(id(reply), cases[0]), is_entered=True)
                ledger.entered(reply)
            ledger.save()
