"""The client's side: which workers may be used, and one sample on one of their hosts."""

import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mlbench.errors import InputError
from mlbench.experiment.config.memory import WORKER_SHARE
from mlbench.experiment.planning.plan import Plan
from mlbench.results.gate.differences import CPU_SEPARATOR
from mlbench.results.record import Environment
from mlbench.runner.executors.cluster.facts import Facts, gather_facts, objection
from mlbench.runner.executors.limits import Limits
from mlbench.runner.notices import notify
from mlbench.runner.protocol import Job, Reply
from mlbench.runner.provenance.code import find_sources, modules_named

try:
    import distributed

    from mlbench.runner.executors.cluster import remote
except ImportError as error:
    advice = 'In mlbench\'s folder, run: pip install ".[dask]"'
    raise InputError(f"--scheduler needs Dask. {advice}") from error

_CONNECT_SECONDS = 5
_WAIT_FOR_WORKERS_SECONDS = 30
_POLL_SECONDS = 0.25
_CHUNK_BYTES = 8_000_000  # Dask warns of larger tasks


class WorkerLost(Exception):
    pass


class Stopped(Exception):
    """The run is ending, so this thread should."""


@dataclass
class Host:
    """A machine, reached through one of its Dask workers. `session` lives while it is held."""

    address: str
    facts: Facts
    session: Any = None
    has: set[Path] = field(default_factory=set)
    busy: threading.Lock = field(default_factory=threading.Lock)
    is_lost: bool = False


class Cluster:
    def __init__(self, address: str, plan: Plan) -> None:
        self._address, self._plan = address, plan
        self._client = _connect(address)
        cases = [case for case in plan.cases if case.library not in plan.absent]
        self._sources = find_sources({name for case in cases for name in modules_named(case)})
        self._needs = sorted({case.library for case in cases}), sorted(self._sources.installed)
        self._threads = max(case.threads or plan.config.threads or 1 for case in plan.cases)
        self._own_facts = gather_facts(*self._needs)
        self._admitted: dict[str, Facts] = {}
        self._refused: dict[str, str] = {}
        self._used: dict[str, Facts] = {}
        self.hosts: dict[str, Host] = {}
        self.stopping = threading.Event()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def admit_workers(self) -> None:
        """Bring `hosts` up to date, waiting a while if there is none."""
        ends, has_said = time.monotonic() + _WAIT_FOR_WORKERS_SECONDS, False
        while True:
            addresses = self._addresses()
            self._examine(sorted(addresses - self._admitted.keys() - self._refused.keys()))
            self._choose_hosts(addresses)
            if self.hosts:
                return
            if addresses and addresses <= self._refused.keys():
                reason = self._refused[min(addresses)]
                raise InputError(f"every worker was refused: {reason}.", self._address)
            if time.monotonic() > ends:
                advice = "Start one with `dask worker`, and add --resume to keep what is finished."
                raise InputError(f"the scheduler has no worker. {advice}", self._address)
            if not has_said:
                notify(f"Waiting up to {_WAIT_FOR_WORKERS_SECONDS} s for a worker.")
                has_said = True
            time.sleep(_POLL_SECONDS)

    def describe(self, environment: Environment) -> None:
        """The times are the hosts', and so must the hardware beside them be."""
        used = [self._used[name].machine for name in sorted(self._used)]
        environment.host = ", ".join(one.host for one in used)
        environment.cpu = CPU_SEPARATOR.join(sorted({one.cpu for one in used}))
        models = sorted({one.cpu_model for one in used if one.cpu_model})
        environment.cpu_model = CPU_SEPARATOR.join(models) or None
        shared = set.intersection(*(set(one.cpu_features or ()) for one in used))
        environment.cpu_features = sorted(shared) or None
        environment.platform = ", ".join(sorted({one.platform for one in used}))
        environment.cores = min(one.cores for one in used)
        environment.memory_bytes = min(one.memory_bytes for one in used)

    def execute(self, host: Host, job: Job) -> Reply:
        with host.busy:
            try:
                if host.session is None:
                    self._open_session(host)
                if job.data not in host.has:
                    for file in job.data.iterdir():
                        self._send(host, f"{job.data.name}/{file.name}", file)
                    host.has.add(job.data)
                answer = self._call(host, remote.take_sample, job.model_dump_json().encode())
            except WorkerLost:
                host.is_lost = True
                raise
            except OSError as error:
                message = f"it cannot run the case: {error}. Mend that, then add --resume."
                raise InputError(message, host.facts.machine.host) from error
        return Reply.model_validate_json(answer)

    def _addresses(self) -> set[str]:
        with contextlib.suppress(OSError, RuntimeError, CancelledError):
            if self._client.status == "running":
                return set(self._client.nthreads(callback_timeout=_WAIT_FOR_WORKERS_SECONDS))
        advice = "The finished rows are saved, and --resume continues."
        raise InputError(f"the connection to the scheduler was lost. {advice}", self._address)

    def _examine(self, addresses: list[str]) -> None:
        asked = [self._submit(address, gather_facts, *self._needs) for address in addresses]
        for address, future in zip(addresses, asked):
            try:
                facts = self._await(address, future)
                reason = objection(facts, self._own_facts, self._threads)
            except WorkerLost:
                continue
            except InputError:
                raise
            except Exception as error:
                reason = f"this version of mlbench is not installed there ({error!r:.200})"
            if reason:
                self._refused[address] = reason
                notify(f"The worker {address} is refused: {reason}.")
            else:
                self._admitted[address] = facts

    def _choose_hosts(self, addresses: set[str]) -> None:
        """A host's other workers are spares, so that its data is sent once."""
        for name, host in list(self.hosts.items()):
            if host.is_lost or host.address not in addresses:
                host.is_lost = True
                del self.hosts[name], self._admitted[host.address]
        for address in sorted(addresses & self._admitted.keys()):
            facts = self._admitted[address]
            self.hosts.setdefault(facts.machine.host, Host(address, facts))
            self._used[facts.machine.host] = facts

    def _open_session(self, host: Host) -> None:
        key, limits = f"mlbench-session-{uuid.uuid4().hex}", Limits.of(self._plan.config)
        room = int(WORKER_SHARE * host.facts.machine.memory_bytes)
        arguments = key, replace(limits, memory_bytes=min(limits.memory_bytes, room))
        # Wrapped, or Dask would take the key among the arguments for a task to wait on.
        host.session = self._submit(host.address, partial(remote.open_session, *arguments), key=key)
        self._await(host.address, host.session)
        for name, file in self._sources.own.items():
            self._send(host, f"{remote.CODE_FOLDER}/{name}", file)

    def _send(self, host: Host, name: str, file: Path) -> None:
        with file.open("rb") as stream:
            for offset in range(0, max(1, file.stat().st_size), _CHUNK_BYTES):
                self._call(host, remote.store, name, offset, stream.read(_CHUNK_BYTES))

    def _call(self, host: Host, task: Callable[..., Any], *arguments: Any) -> Any:
        if self.stopping.is_set():
            raise Stopped
        if host.is_lost:
            raise WorkerLost(host.address)
        future = self._submit(host.address, partial(task, host.session.key), *arguments)
        return self._await(host.address, future)

    def _submit(
        self, address: str, task: Callable[..., Any], *arguments: Any, key: str | None = None
    ) -> Any:
        if self._client.status != "running":
            self._addresses()
        return self._client.submit(task, *arguments, key=key, workers=[address], pure=False)

    def _await(self, address: str, future: Any) -> Any:
        """Dask would wait for ever for a worker that a task is tied to."""
        while not self.stopping.is_set():
            try:
                return future.result(_POLL_SECONDS)
            except TimeoutError:
                if address not in self._addresses():
                    raise WorkerLost(address) from None
            except CancelledError, distributed.KilledWorker, remote.SessionEnded:
                self._addresses()
                raise WorkerLost(address) from None
        raise Stopped


def _connect(address: str) -> Any:
    if not address.strip():
        raise InputError("--scheduler is empty. Give an address, as in tcp://HOST:8786.")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs tracebacks
    try:
        return distributed.Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        advice = "Check the address, that `dask scheduler` runs there, and any TLS settings."
        raise InputError(f"cannot reach the scheduler: {error}. {advice}", address) from error
