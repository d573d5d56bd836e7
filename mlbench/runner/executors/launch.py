"""Two ways to start a worker: a new interpreter, or a fork of one that has done the big imports."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Protocol

import mlbench

CODE_PATH = Path(mlbench.__file__).parents[1]

_THREAD_VARIABLES = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
# Allocator settings, such as the one that Dask gives its own workers, can double one library's
# time and leave another's alone. The rest would override the thread limit for one library.
_NOT_INHERITED = ("MALLOC_", "PYTHONMALLOC", "OMP_THREAD_LIMIT", "MKL_DOMAIN_NUM_THREADS")


class Child(Protocol):
    pid: int
    stdin: IO[bytes] | None
    stdout: IO[bytes] | None

    def wait(self) -> int: ...


def _environment(threads: int) -> dict[str, str]:
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)
    }
    tunables = kept.pop("GLIBC_TUNABLES", "").split(":")
    if others := ":".join(one for one in tunables if not one.startswith("glibc.malloc.")):
        kept["GLIBC_TUNABLES"] = others
    return kept | dict.fromkeys(_THREAD_VARIABLES, str(threads))


def python_path(search: Iterable[str | Path] = (CODE_PATH,)) -> dict[str, str]:
    """The variable that makes a child import from these folders first."""
    folders = filter(None, [*map(str, search), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(folders)}


def start_module(module: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run a module in a new interpreter, with pipes for its input and output."""
    command = [sys.executable, "-P", "-m", module]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


class ForkServer:
    """The parent's end of `fork_server.py`."""

    def __init__(self, threads: int) -> None:
        self._channel, theirs = socket.socketpair()
        self._lock = threading.Lock()
        script = Path(__file__).with_name("fork_server.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", script, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_environment(threads),
                start_new_session=True,
            )

    def ask(self, request: dict[str, Any], pipes: tuple[int, ...] = ()) -> int:
        content = json.dumps(request).encode()
        with self._lock:
            socket.send_fds(self._channel, [b"%8d" % len(content)], pipes)
            self._channel.sendall(content)
            return int(self._channel.recv(16, socket.MSG_WAITALL))

    def has_imported(self, modules: Iterable[str]) -> bool:
        return bool(self.ask({"among": list(modules)}))

    def import_worker(self) -> None:
        """Every worker from now on runs this process's mlbench, and starts sooner."""
        self.ask({"call": "mlbench.runner.child.sampler:preload", "search": [str(CODE_PATH)]})

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._channel.close()


@contextlib.contextmanager
def fork_servers(threads: int) -> Iterator[dict[int, ForkServer]]:
    """For `Launcher.servers`. There is none on macOS, whose libraries do not survive a fork."""
    if sys.platform != "linux":
        yield {}
        return
    with contextlib.closing(ForkServer(threads)) as server:
        yield {threads: server}


class _Fork:
    def __init__(self, server: ForkServer, request: dict[str, Any], log: IO[bytes]) -> None:
        (their_input, jobs), (messages, their_output) = os.pipe(), os.pipe()
        self._server = server
        self.stdin: IO[bytes] | None = os.fdopen(jobs, "wb")
        self.stdout: IO[bytes] | None = os.fdopen(messages, "rb")
        try:
            self.pid = server.ask(request, (their_input, their_output, log.fileno()))
        finally:
            os.close(their_input)
            os.close(their_output)

    def wait(self) -> int:
        return self._server.ask({"reap": self.pid})


@dataclass
class Launcher:
    """Workers import from the folders in `search` first, and work in `folder`.

    `servers` are by thread count. A worker that is not forked from one runs `module`.
    """

    search: list[Path] = field(default_factory=lambda: [CODE_PATH])
    variables: dict[str, str] = field(default_factory=dict)
    servers: dict[int, ForkServer] = field(default_factory=dict)
    folder: Path = field(default_factory=Path)
    module: str = "mlbench.runner.worker"

    def start(self, threads: int, log: IO[bytes]) -> Child:
        search = list(map(str, self.search))
        variables = self.variables | python_path(search)
        if server := self.servers.get(threads):
            request = {"search": search, "variables": variables, "folder": str(self.folder)}
            return _Fork(server, request, log)
        return start_module(
            self.module,
            stderr=log,
            cwd=self.folder,
            env=_environment(threads) | variables,
            start_new_session=True,
        )
