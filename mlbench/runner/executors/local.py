"""Run samples on this machine: a worker for each library, and only one awake at a time."""

import signal
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from mlbench.experiment.planning.case import Case
from mlbench.results.record import NOT_STARTED
from mlbench.runner.budget import OVER_BUDGET
from mlbench.runner.executors.executor import Executor, Tick
from mlbench.runner.executors.launch import Launcher
from mlbench.runner.executors.limits import Deadline, Limits
from mlbench.runner.executors.machine_load import LoadMonitor, read_load, usable_cores
from mlbench.runner.executors.process import WorkerProcess
from mlbench.runner.protocol import Job, Reply
from mlbench.runner.provenance.machine import host_name

# How a reason begins if the worker died, and did not merely raise.
PROCESS_ENDED = "its process"
_POLL_SECONDS = 0.05
_TICK_SECONDS = 0.5


def _worker_for(case: Case) -> str:
    """Libraries never share a process, so none can patch another or lend it a thread pool."""
    name = case.library
    if name == "import":
        name = f"import {case.algorithm.partition(':')[0].partition('.')[0]}"
    return f"{name} on {case.threads}" if case.threads else name  # pools are sized at the start


class LocalExecutor(Executor):
    def __init__(self, limits: Limits, scratch: Path, launcher: Launcher | None = None) -> None:
        self._launcher = launcher or Launcher()
        self._limits, self._scratch = limits, scratch
        self._workers: dict[str, WorkerProcess] = {}
        self._choices: dict[tuple[str, ...], dict[str, Any]] = {}
        self._ended_seconds, cores = 0.0, usable_cores()
        self._load = LoadMonitor(len(cores), lambda: read_load(cores, self._workers_seconds()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for name in list(self._workers):
            self._end(name)

    def start(self, cases: Iterable[Case]) -> None:
        """Start workers early, so that they import side by side."""
        for case in cases:
            if (name := _worker_for(case)) not in self._workers:
                threads = case.threads or self._limits.threads
                self._workers[name] = WorkerProcess(threads, self._scratch, self._launcher)

    def host_of(self, case: Case) -> str:
        return host_name()

    def pause(self) -> None:
        for worker in self._workers.values():
            worker.pause()

    def execute(self, job: Job, tick: Tick) -> Reply:
        self.start([job.case])
        name = _worker_for(job.case)
        for other in self._workers.keys() - {name}:
            self._workers[other].pause()
        worker = self._workers[name]
        # A row's repeats, and a search's settings, all run alike.
        row = job.case.row_key
        worker.submit(job.model_copy(update={"choice": self._choices.get(row)}))
        deadline = Deadline(
            self._limits.timeout, job.case.library, time.monotonic(), job.allowance, job.time_left
        )
        try:
            reply = self._within_limits(self._await(worker, deadline, tick))
        except EOFError:
            said = worker.last_words()
            return _ended(self._end(name), said)
        except ValidationError:
            reply = Reply(status="failed", reason="its worker speaks another version's protocol")
        if reply.choice:
            self._choices[row] = reply.choice
        reply.uncached_seconds = deadline.uncached_seconds
        is_busy = self._load.is_disturbed(job.threads, reply.measurement)
        if reply.measurement:
            reply.measurement.sample.busy = is_busy
        elif reply.status in ("timeout", "budget"):
            timed = deadline.timed_seconds(time.monotonic())
            timed = self._limits.timeout if reply.status == "timeout" else timed
            reply.stopped_after = 0 if is_busy else timed
        if reply.status in ("timeout", "budget", "memory", "failed"):
            self._end(name)  # nothing that a broken case left behind may touch the next
        return reply

    def _workers_seconds(self) -> float:
        return self._ended_seconds + sum(one.cpu_seconds() for one in self._workers.values())

    def _end(self, name: str) -> int:
        self._ended_seconds += self._workers[name].cpu_seconds()
        code = self._workers[name].end()
        del self._workers[name]
        return code

    def _await(self, worker: WorkerProcess, deadline: Deadline, tick: Tick) -> Reply:
        polled = ticked = time.monotonic()
        while True:
            wait = min(_POLL_SECONDS, max(0, deadline.remaining(time.monotonic())))
            message, now = worker.receive(wait), time.monotonic()
            if message and message.reply:
                return message.reply
            if message:
                deadline.note(message, now)
                if message.stage == "timing":
                    self._load.start()
            elif deadline.is_over_budget(now):
                return Reply(
                    status="budget", reason=OVER_BUDGET if deadline.has_begun else NOT_STARTED
                )
            elif deadline.remaining(now) <= 0:
                if deadline.is_cases_own_time:
                    return self._timed_out()
                return Reply(status="failed", reason=f"it hung while {deadline.activity}")
            if now - polled >= _POLL_SECONDS:
                polled, is_tick = now, now - ticked >= _TICK_SECONDS
                if worker.memory(look_for_children=is_tick) > self._limits.memory_bytes:
                    return self._out_of_memory()
                if is_tick:
                    ticked = now
                    tick(deadline.activity)

    def _within_limits(self, reply: Reply) -> Reply:
        """A sample that slipped past a limit between two looks gets the same verdict."""
        if measurement := reply.measurement:
            if measurement.seconds > self._limits.timeout:
                return self._timed_out()
            if measurement.sample.resident_bytes > self._limits.memory_bytes:
                return self._out_of_memory()
        return reply

    def _timed_out(self) -> Reply:
        return Reply(status="timeout", reason=f"it took over {self._limits.timeout:g} s")

    def _out_of_memory(self) -> Reply:
        limit = f"{self._limits.memory_bytes / 1e9:.3g} GB"
        return Reply(status="memory", reason=f"it passed the memory limit of {limit}")


def _ended(exit_code: int, last_words: str) -> Reply:
    if exit_code == -signal.SIGKILL:
        reason = "the system killed its process, as it does when memory runs out"
        return Reply(status="memory", reason=reason)
    how = f"exited with code {exit_code}"
    if exit_code < 0:
        how = f"was ended by a signal: {signal.strsignal(-exit_code)}"
    return Reply(status="failed", reason=f"{PROCESS_ENDED} {how}", traceback=last_words or None)
