"""Makes this process look like Windows to mlbench, once other packages have seen what it is."""

import ctypes
import importlib
import mmap
import os
import select
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil

_LOADED_FIRST = (
    *("asyncio", "jinja2", "joblib", "matplotlib.figure", "numba", "platformdirs", "pooch"),
    *("pyarrow.parquet", "rich.progress", "sklearn.ensemble", "sklearn.cluster", "typer"),
)
_UNIX_ONLY = {
    os: "fork killpg setsid getpgid getuid geteuid pread pwrite sched_getaffinity sysconf uname "
    "getloadavg register_at_fork posix_fadvise fchmod statvfs mkfifo O_NOFOLLOW O_NONBLOCK",
    signal: "SIGKILL SIGSTOP SIGCONT SIGPIPE SIGHUP SIGALRM alarm setitimer pthread_sigmask",
    mmap: "MAP_PRIVATE MAP_SHARED MAP_ANONYMOUS PROT_READ PROT_WRITE MADV_HUGEPAGE",
    select: "select poll epoll",  # Windows has the first, but only for sockets
}


def pretend():
    for name in _LOADED_FIRST:
        importlib.import_module(name)
    sys.modules["numba"].njit(lambda: 0)()  # its compiler starts on first use
    sys.modules["threadpoolctl"].ThreadpoolController()
    sys.modules.update(dict.fromkeys(("resource", "fcntl", "pwd", "grp", "termios", "tty")))
    for module, names in _UNIX_ONLY.items():
        for name in names.split():
            vars(module).pop(name, None)
    subprocess.Popen.kill = subprocess.Popen.terminate
    opened = ctypes.CDLL.__init__
    ctypes.CDLL.__init__ = lambda self, name, *rest, **options: opened(
        self, os.fspath(name), *rest, **options
    )
    measured = psutil.Process.memory_info
    psutil.Process.memory_info = lambda self: SimpleNamespace(
        rss=measured(self).rss, peak_wset=measured(self).rss
    )
    sys.platform = "win32"
