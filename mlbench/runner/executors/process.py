"""Child processes, seen from the parent: lines go in and out, and memory is read from outside."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from concurrent import futures
from pathlib import Path

import psutil

from mlbench.runner.executors.launch import Child, Launcher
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


class ChildProcess:
    """A child that reads and writes one message a line. This much works on Windows too."""

    def __init__(self, process: Child) -> None:
        self._process, self._unread = process, bytearray()
        self._family = [psutil.Process(process.pid)]
        self._exit_code: int | None = None
        self._pending_read: futures.Future[bytes] | None = None

    def send_line(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # `receive_line` will find that it has ended
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()

    def receive_line(self, wait: float | None) -> bytes | None:
        """The next line, or None after `wait` seconds. Raises EOFError if the child ended."""
        searched = 0  # a line of predictions can be very long
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            arrived = self._read(wait)
            if arrived is None and _is_alive(self._family[0]):  # its children may hold the pipe
                return None
            if not arrived:
                raise EOFError
            self._unread += arrived
        line, self._unread = bytes(self._unread[:end]), self._unread[end + 1 :]
        return line

    def _read(self, wait: float | None) -> bytes | None:
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        if sys.platform != "win32":
            return os.read(pipe, 1 << 16) if select.select([pipe], [], [], wait)[0] else None
        # Windows cannot `select` on a pipe, so there a thread waits on it.
        read = self._pending_read or futures.ThreadPoolExecutor(1).submit(os.read, pipe, 1 << 16)
        self._pending_read = None if futures.wait([read], wait).done else read
        return None if self._pending_read else read.result()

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

    def _kill(self) -> None:
        with contextlib.suppress(psutil.Error):  # on Windows, SIGTERM cannot be caught
            self._family[0].send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))

    def end(self) -> int:
        """Kill it. Returns its exit code, or minus the signal that ended it."""
        if self._exit_code is None:
            self._kill()
            self._exit_code = self._process.wait()
        for pipe in filter(None, [self._process.stdin, self._process.stdout]):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()
        return self._exit_code


class WorkerProcess(ChildProcess):
    """A worker and whatever it starts, as one process group. `scratch` is the run's own folder."""

    def __init__(self, threads: int, scratch: Path, launcher: Launcher) -> None:
        self._log = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - closed by `end`
        super().__init__(launcher.start(threads, self._log))
        self._cpu_seconds = 0.0
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "mlbench-guard", str(self._process.pid), scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def _signal(self, number: int) -> None:
        # The worker is reaped only in `end`, so until then its number cannot be another's.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def pause(self) -> None:
        """Thread pools spin for a while after their work, which would slow the next sample."""
        self._signal(signal.SIGSTOP)

    def submit(self, job: Job) -> None:
        self._signal(signal.SIGCONT)
        self.send_line(job.model_dump_json())

    def receive(self, wait: float) -> Message | None:
        line = self.receive_line(wait)
        return None if line is None else Message.model_validate_json(line)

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
        super()._kill()
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)
        ends = time.monotonic() + _TIDYING_SECONDS
        while any(map(_is_alive, children)) and time.monotonic() < ends:
            time.sleep(0.01)

    def _kill(self) -> None:
        self._let_children_tidy_up()
        self._signal(signal.SIGKILL)
        self._guard.kill()
        self._guard.communicate()
        self._log.close()
