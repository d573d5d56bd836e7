"""Fill the kernel cache on all cores, before anything is timed.

Workers fit each of our algorithms on a few rows. A mark in the cache then says that this code has
been compiled for this kind of rows, so later runs start no worker for it.
"""

import contextlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path

import psutil

from mlbench.algorithms.registry import find
from mlbench.experiment.planning.case import Case
from mlbench.experiment.planning.plan import Plan
from mlbench.kernels.compiler.cache import cache_directory, entry_path, source_digest
from mlbench.results.record import DatasetRecord
from mlbench.runner.executors.launch import Launcher
from mlbench.runner.executors.limits import Limits
from mlbench.runner.executors.local import LocalExecutor
from mlbench.runner.executors.machine_load import usable_cores
from mlbench.runner.protocol import Job, Step

_WORKER_BYTES, _COPIES_OF_THE_DATA = 800_000_000, 4

# Each case with its mark.
Pending = list[tuple[Case, Path]]


def can_keep_kernels() -> bool:
    with contextlib.suppress(OSError):
        cache_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(cache_directory(), os.W_OK)


def uncompiled(
    cases: list[Case], datasets: list[DatasetRecord], again: bool = False
) -> list[Pending]:
    """By family, since algorithms that share kernels are best compiled in one process. The
    largest come first, so that no core is left with a long one at the end.

    With `again`, every case is listed, whatever the marks say.
    """
    kinds = {one.name: (one.dtype, one.sparse) for one in datasets}
    families: dict[str, Pending] = defaultdict(list)
    listed = set()
    for case in cases:
        if case.library == "mlbench" and not (case.grid or case.is_blend):
            module = find(case.algorithm).module
            mark = entry_path(case.algorithm, source_digest(module), case.task, kinds[case.dataset])
            if again or not (mark in listed or mark.exists()):
                families[module.rpartition(".")[0]].append((case, mark))
                listed.add(mark)
    return [families[package] for package in sorted(families, key=_source_bytes, reverse=True)]


def _source_bytes(package: str) -> int:
    """A guess at how long it takes to compile."""
    files = resources.files(package).iterdir()
    return sum(len(file.read_bytes()) for file in files if file.name.endswith(".py"))


def precompile(
    families: list[Pending],
    plan: Plan,
    folders: dict[str, Path],
    launcher: Launcher,
    report: Callable[[int, int], None],
) -> None:
    """`report` hears how many cases are done, and of how many."""
    waiting, done, total = iter(families), list[Case](), sum(map(len, families))
    stopped, config = threading.Event(), plan.config

    def tick(activity: str) -> None:
        if stopped.is_set():
            raise InterruptedError
        report(len(done), total)

    def work() -> None:
        scratch = next(iter(folders.values())).parent
        with LocalExecutor(Limits.of(config), scratch, launcher) as executor:
            for case, mark in (one for family in waiting for one in family):
                tick("starting")
                step = Step(fold=0 if case.folds else None, diagnostic="compile")
                # Until it is calibrated, a tuned model may not give what its metric needs.
                metric = case.task_entry.default_metric if case.tune else case.metric
                case = case.model_copy(update={"metric": metric})
                job = Job(case=case, data=folders[case.dataset], step=step, seed=config.seed)
                if executor.execute(job, tick).status == "ok":
                    mark.touch()
                done.append(case)

    count = min(len(families), _affordable_workers(folders))
    with ThreadPoolExecutor(count) as pool:
        try:
            for worker in [pool.submit(work) for _ in range(count)]:
                worker.result()
        finally:
            stopped.set()
    report(total, total)


def _affordable_workers(folders: dict[str, Path]) -> int:
    largest = max(sum(file.stat().st_size for file in one.iterdir()) for one in folders.values())
    room = psutil.virtual_memory().available // (_WORKER_BYTES + _COPIES_OF_THE_DATA * largest)
    return max(1, min(len(usable_cores()), room))
