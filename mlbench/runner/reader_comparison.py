"""Time file readers, each in a process of its own, while sampling its memory."""

import json
import os
import subprocess
import time
from typing import Any

import psutil

from mlbench.experiment.config.memory import usable_memory
from mlbench.results.readers import ReaderRun
from mlbench.runner.executors.launch import python_path, start_module
from mlbench.runner.executors.process import ChildProcess

# The formats that each reader takes. mlbench takes all.
PEER_READERS = {"liac-arff": ("arff",), "scipy": ("arff",), "scikit-learn": ("libsvm",)}
_CHILD_MODULE = "mlbench.runner.child.reader_timing"
_SHORTEST_INTERVAL = 0.002
_SPARE_MEMORY_SHARE = 0.05


def time_reader(reader: str, job: dict[str, Any], timeout: float) -> ReaderRun:
    """`job` has the `path`, its `format` and `compression`, and whether it is `sparse`."""
    if reader in PEER_READERS and job["format"] not in PEER_READERS[reader]:
        return ReaderRun(reader, "skipped", "does not read this format")
    run, environment = ReaderRun(reader), os.environ | python_path()
    child = ChildProcess(start_module(_CHILD_MODULE, stderr=subprocess.DEVNULL, env=environment))
    try:
        child.send_line(json.dumps([reader, job]))
        _measure(child, run, timeout)
    except EOFError, json.JSONDecodeError:
        run.note = "its process ended without a result"
    finally:
        child.end()
    return run


def _measure(child: ChildProcess, run: ReaderRun, timeout: float) -> None:
    def memory_used() -> int:
        return max(0, child.memory(look_for_children=False) - baseline)

    baseline = json.loads(child.receive_line(wait=None) or b"")
    taken = baseline + psutil.Process().memory_info().rss
    room = (1 - _SPARE_MEMORY_SHARE) * usable_memory() - taken
    child.send_line("start")
    start, elapsed = time.perf_counter(), 0.0
    run.trace.append((0.0, 0))
    while (answer := child.receive_line(max(_SHORTEST_INTERVAL, elapsed / 200))) is None:
        elapsed = time.perf_counter() - start
        run.trace.append((elapsed, memory_used()))
        memory, used = psutil.virtual_memory(), run.trace[-1][1]
        if elapsed > timeout:
            run.status, run.note = "timeout", f"stopped after {timeout:g} s"
            return
        if used > room or memory.available < min(_SPARE_MEMORY_SHARE * memory.total, used):
            run.status, run.note = "memory", "stopped, as the machine was running out of memory"
            return
    outcome = json.loads(answer)
    if "error" in outcome:
        run.note = outcome["error"]
        return
    run.status, run.note, run.seconds, run.rows = "ok", "", outcome["seconds"], outcome["rows"]
    run.trace = [point for point in run.trace if point[0] < outcome["seconds"]]
    run.trace.append((outcome["seconds"], memory_used()))
    run.peak_memory_bytes = max(outcome["peak"] or 0, *(size for _, size in run.trace))
