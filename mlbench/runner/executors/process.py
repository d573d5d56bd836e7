"""A worker process, seen from the parent. It and whatever it starts are one process group."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from mlbench.runner.executors.launch import Launcher
from mlbench.runner.protocol import Job, Message

# Its input closes only if the parent was killed outright. A thread in the worker could not do
# this job: the worker may be paused, or inside code that holds the GIL.
_GUARD = 'read _; kill -s KILL -- "-$1"; rm -rf -- "$2"'
_LOG_TAIL_BYTES = 4000
_TIDYING_SECONDS = 1


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


class WorkerProcess:
    """`scratch` is the run's private folder."""

    def __init__(self, threads: int, scratch: Path, launcher: Launcher) -> None:
        self._log = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - closed by `end`
        self._unread = b""
        self._process = launcher.start(threads, self._log)
        self._exit_code: int | None = None
        self._cpu_seconds = 0.0
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "mlbench-guard", str(self._process.pid), scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._family = [psutil.Process(self._process.pid)]

    def _signal(self, number: int) -> None:
        # The worker is reaped only in `end`, so until then its number cannot be another's.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def pause(self) -> None:
        """Thread pools spin for a while after their work, which would slow the next sample."""
        self._signal(signal.SIGSTOP)

    def submit(self, job: Job) -> None:
        assert self._process.stdin
        self._signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):  # `receive` will find that it has ended
            self._process.stdin.write(job.model_dump_json().encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, wait: float) -> Message | None:
        """The next message, or None after `wait` seconds. Raises EOFError if the worker ended."""
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        while b"\n" not in self._unread:
            if not select.select([pipe], [], [], wait)[0]:
                if not _is_alive(self._family[0]):  # its children hold the pipe
                    raise EOFError
                return None
            if not (arrived := os.read(pipe, 1 << 16)):
                raise EOFError
            self._unread += arrived
        line, self._unread = self._unread.split(b"\n", 1)
        return Message.model_validate_json(line)

    def memory(self, look_for_children: bool) -> int:
        """Resident bytes, with its children's. Finding new children is too slow to do often."""
        if look_for_children:
            with contextlib.suppress(psutil.Error):
                self._family[1:] = self._family[0].children(recursive=True)
        total = 0
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    def cpu_seconds(self) -> float:
        """What it and its children have used so far."""
        total = 0.0
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
        # A child that has just ended is missing until it is reaped.
        self._cpu_seconds = max(self._cpu_seconds, total)
        return self._cpu_seconds

    def last_words(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), _LOG_TAIL_BYTES, max(0, size - _LOG_TAIL_BYTES))
        return tail.decode(errors="replace").strip()

    def _let_children_tidy_up(self) -> None:
        """joblib and multiprocessing free their shared memory in a child that outlives SIGTERM."""
        self.memory(look_for_children=True)
        if not (children := self._family[1:]):
            return
        with contextlib.suppress(psutil.Error):
            self._family[0].kill()
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)
        ends = time.monotonic() + _TIDYING_SECONDS
        while any(map(_is_alive, children)) and time.monotonic() < ends:
            time.sleep(0.01)

    def end(self) -> int:
        """Kill it and its children. Returns its exit code, or minus the signal that ended it."""
        if self._exit_code is None:
            self._let_children_tidy_up()
            self._signal(signal.SIGKILL)
            self._guard.kill()
            self._guard.wait()
            self._exit_code = self._process.wait()
        for process in (self._guard, self._process):
            for pipe in filter(None, [process.stdin, process.stdout]):
                with contextlib.suppress(BrokenPipeError):
                    pipe.close()
        self._log.close()
        return self._exit_code
