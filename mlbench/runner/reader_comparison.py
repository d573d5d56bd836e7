"""Time file readers, each in a process of its own, while sampling its memory."""

import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import psutil

import mlbench
from mlbench.experiment.config.memory import usable_memory
from mlbench.results.readers import ReaderRun

# The formats that each reader takes. mlbench takes all.
RIVALS = {"liac-arff": ("arff",), "scipy": ("arff",), "scikit-learn": ("libsvm",)}
_SHORTEST_INTERVAL = 0.002
_SPARE_MEMORY_SHARE = 0.05


def run_lap(reader: str, job: dict[str, Any], timeout: float) -> ReaderRun:
    """`job` has the `path`, its `format` and `compression`, and whether it is `sparse`."""
    lap = ReaderRun(reader)
    if reader in RIVALS and job["format"] not in RIVALS[reader]:
        lap.status, lap.note = "skipped", "does not read this format"
        return lap
    search = [str(Path(mlbench.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    with (
        subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "mlbench.runner.child.reader_timing",
                reader,
                json.dumps(job),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search))},
        ) as child,
        ThreadPoolExecutor(1) as listener,
    ):
        try:
            lap.note = "its process ended without a result"
            with contextlib.suppress(psutil.Error, json.JSONDecodeError, BrokenPipeError):
                _follow(child, listener, lap, timeout)
        finally:
            child.kill()
    return lap


def _follow(child: Any, listener: ThreadPoolExecutor, lap: ReaderRun, timeout: float) -> None:
    process = psutil.Process(child.pid)
    baseline = json.loads(child.stdout.readline())
    room = (
        (1 - _SPARE_MEMORY_SHARE) * usable_memory() - baseline - psutil.Process().memory_info().rss
    )
    answer = listener.submit(child.stdout.readline)  # Windows cannot `select` on a pipe
    child.stdin.write(b"\n")
    start, elapsed = time.perf_counter(), 0.0
    lap.trace.append((0.0, 0))
    while not wait([answer], max(_SHORTEST_INTERVAL, elapsed / 200)).done:
        elapsed = time.perf_counter() - start
        lap.trace.append((elapsed, max(0, process.memory_info().rss - baseline)))
        memory, used = psutil.virtual_memory(), lap.trace[-1][1]
        if elapsed > timeout:
            lap.status, lap.note = "timeout", f"stopped after {timeout:g} s"
            return
        if used > room or memory.available < min(_SPARE_MEMORY_SHARE * memory.total, used):
            lap.status, lap.note = "memory", "stopped, as the machine was running out of memory"
            return
    outcome = json.loads(answer.result())
    if "error" in outcome:
        lap.note = outcome["error"]
        return
    lap.status, lap.note, lap.seconds, lap.rows = "ok", "", outcome["seconds"], outcome["rows"]
    lap.trace = [point for point in lap.trace if point[0] < outcome["seconds"]]
    lap.trace.append((outcome["seconds"], max(0, process.memory_info().rss - baseline)))
    lap.peak_memory_bytes = max(outcome["peak"] or 0, *(size for _, size in lap.trace))
