"""Fill the kernel cache for every algorithm and reader, on the kinds of rows that people bring."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.data.loading import load
from mlbench.errors import InputError
from mlbench.experiment.config.document import Document
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import plan_document
from mlbench.experiment.planning.selection import check_patterns, is_picked
from mlbench.kernels.compiler.cache import cache_directory
from mlbench.runner.compiling.ahead import Pending, can_keep_kernels, precompile, uncompiled
from mlbench.runner.executors.launch import Launcher
from mlbench.runner.staging import stage_datasets
from mlbench.tasks.registry import find_task

_KINDS: list[dict[str, Any]] = [
    {"columns": 8},
    {"columns": 80},
    {"columns": 80, "levels": 17},
    {"columns": 80, "density": 0.1},
    {"columns": 2000, "density": 0.01},
]
_FILES = {
    "csv": "a,b,y\n1.5,u,p\n2,v,q\n",
    "svm": "1 1:1.5\n2 2:1\n",
    "arff": "@relation r\n@attribute a numeric\n@attribute y {p,q}\n@data\n1.5,p\n2,q\n",
}


def compile_all(only: tuple[str, ...], dtype: str, report: Callable[[int, int], None]) -> None:
    check_patterns(only, list(ALGORITHMS))
    if not can_keep_kernels():
        raise InputError("this folder cannot be written. Set MLBENCH_CACHE_DIR.", cache_directory())
    names = [name for name in ALGORITHMS if is_picked([name], only)]
    config: dict[str, Any] = {
        "libraries": ["mlbench"],
        "threads": 1,
        "datasets": [
            {
                "generate": "mlbench.data.generated:random_rows",
                "params": {"rows": 1200, **kind},
                "dtype": dtype,
            }
            for kind in _KINDS
        ],
        "experiments": [
            {"algorithms": [name], "task": task if find_task(task).is_supervised else None}
            for name in names
            for task in ALGORITHMS[name].classes
        ],
    }
    plan = plan_document(Document(Path("compile").absolute(), config), Overrides())
    with tempfile.TemporaryDirectory(prefix="mlbench-") as scratch:
        folders, datasets = stage_datasets(plan, Path(scratch))
        families: list[Pending] = uncompiled(plan.cases, datasets, again=True)
        precompile(families, plan, folders, Launcher(), report)
        for ending, text in _FILES.items():
            (file := Path(scratch, f"rows.{ending}")).write_text(text)
            load(file, dtype=dtype)
