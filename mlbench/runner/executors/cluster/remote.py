"""The tasks that run on a Dask worker. A run's session there holds its files and processes."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from distributed import get_worker

from mlbench.runner.executors.launch import CODE_PATH, Launcher
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import LocalExecutor
from mlbench.runner.protocol import Job
from mlbench.runner.provenance.code import digest_of, is_installed
from mlbench.runner.provenance.machine import host_name

CODE_FOLDER = "code"
_POLL_SECONDS = 0.1


class SessionEnded(Exception):
    """The client has gone, or this worker was restarted."""


class _Session:
    def __init__(self, limits: Limits) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="mlbench-"))
        search = [self.scratch / CODE_FOLDER, *([] if is_installed(CODE_PATH) else [CODE_PATH])]
        self.executor = LocalExecutor(limits, self.scratch, Launcher(search))
        self.in_use = threading.Lock()
        self.has_ended = False

    def check(self, activity: str = "") -> None:
        if self.has_ended:
            raise SessionEnded

    def end(self) -> None:
        self.has_ended = True
        with self.in_use, self.executor:
            shutil.rmtree(self.scratch, ignore_errors=True)


_sessions: dict[str, _Session] = {}


def open_session(key: str, limits: Limits) -> None:
    """`key` is this task's own. Dask forgets it when the client leaves, in whatever way."""
    worker = get_worker()
    _sessions[key] = _Session(limits)

    def end_when_forgotten() -> None:
        while key in worker.state.tasks and worker.status.name not in ("closing", "closed"):
            time.sleep(_POLL_SECONDS)
        _sessions.pop(key).end()

    threading.Thread(target=end_when_forgotten, daemon=True).start()


@contextlib.contextmanager
def _using(key: str) -> Iterator[_Session]:
    if (session := _sessions.get(key)) is None:
        raise SessionEnded
    with session.in_use:
        session.check()
        yield session


def store(key: str, name: str, offset: int, content: bytes) -> None:
    with _using(key) as session:
        path = session.scratch / name
        if offset and not path.exists():
            raise SessionEnded
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("r+b" if offset else "wb") as file:
            file.seek(offset)
            file.write(content)


def take_sample(key: str, request: bytes) -> bytes:
    job = Job.model_validate_json(request)
    with _using(key) as session, _host_to_itself(session):
        job.data, job.import_paths = session.scratch / job.data.name, []
        if not job.data.is_dir():
            raise SessionEnded
        reply = session.executor.execute(job, session.check)
        session.executor.pause()
    return reply.model_dump_json().encode()


@contextlib.contextmanager
def _host_to_itself(session: _Session) -> Iterator[None]:
    """Another run may be using this host too, perhaps through another Dask worker."""
    name = f"mlbench-{os.getuid()}-{digest_of(host_name())}.lock"
    flags = os.O_CREAT | os.O_RDONLY | os.O_NOFOLLOW
    lock = os.open(Path(tempfile.gettempdir(), name), flags, 0o600)
    try:
        while not _try_lock(lock):
            session.check()
            time.sleep(_POLL_SECONDS / 10)
        yield
    finally:
        os.close(lock)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
