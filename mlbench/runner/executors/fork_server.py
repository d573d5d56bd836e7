"""A process that imports NumPy, numba and scikit-learn once, and forks a worker on request.

Those imports are most of a worker's start-up. It is run as a script and never imports the user's
code, nor mlbench unless it is asked to, so the sides of a check can share it.
"""

import gc
import importlib
import json
import os
import pkgutil
import random
import runpy
import socket
import sys
import traceback
from typing import Any, NoReturn

PRELOADED = (
    "numba",
    "platformdirs",
    "psutil",
    "pydantic.fields",
    "pydantic.main",
    "scipy.special",
    "sklearn.base",
    "sklearn.model_selection",
    "sklearn.preprocessing",
    "yaml",
)


def serve(channel: socket.socket) -> None:
    for name in PRELOADED:
        importlib.import_module(name)
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()
    gc.freeze()
    while True:
        size, pipes, _, _ = socket.recv_fds(channel, 8, 3)
        if not size:
            return
        request = json.loads(channel.recv(int(size), socket.MSG_WAITALL))
        if "reap" in request:
            answer(channel, os.waitstatus_to_exitcode(os.waitpid(request["reap"], 0)[1]))
        elif "among" in request:
            answer(channel, len(sys.modules.keys() & request["among"]))
        elif "call" in request:
            answer(channel, call(request["search"], request["call"]))
        elif os.fork() == 0:
            become_worker(channel, pipes, request)
        for pipe in pipes:
            os.close(pipe)


def call(search: list[str], function: str) -> int:
    sys.path[:0] = search
    pkgutil.resolve_name(function)()
    del sys.path[: len(search)]
    gc.freeze()
    return 0


def answer(channel: socket.socket, number: int) -> None:
    channel.sendall(b"%16d" % number)


def clutter() -> list[bytes]:
    """Blocks of random sizes, with gaps between them, to keep while a worker runs.

    Every fork of one side would otherwise lay out its heap alike, and an unlucky alignment that
    lasts through all rounds looks like a slow-down of 10% or more.
    """
    draw = random.Random()
    blocks = [bytes(int(2 ** draw.uniform(5, 15))) for _ in range(4000)]
    return [block for block in blocks if draw.random() < 0.5]


def become_worker(channel: socket.socket, pipes: list[int], request: dict[str, Any]) -> NoReturn:
    try:
        os.setsid()
        answer(channel, os.getpid())  # only now is there a process group to signal
        channel.close()
        for number, pipe in enumerate(pipes):
            os.dup2(pipe, number)
            os.close(pipe)
        os.chdir(request["folder"])
        os.environ.update(request["variables"])
        sys.path[:0] = request["search"]
        if prefix := request["variables"].get("PYTHONPYCACHEPREFIX"):
            sys.pycache_prefix, sys.dont_write_bytecode = prefix, False
        sys.modules["numba"].config.reload_config()
        sys.modules["numpy"].random.seed()  # or an unseeded model would always draw the same
        runpy.run_module("mlbench.runner.worker", {"_clutter": clutter()}, run_name="__main__")
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
