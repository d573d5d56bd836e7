"""The machine and the code that a run used."""

import contextlib
import platform
import sys
import time
from datetime import datetime
from importlib import metadata
from pathlib import Path

from mlbench.errors import InputError
from mlbench.experiment.planning.plan import Plan
from mlbench.results.record import (
    CaseResult,
    Commit,
    ConfigRecord,
    DatasetRecord,
    Environment,
    Overheads,
    Result,
)
from mlbench.runner.executors.launch import CODE_PATH
from mlbench.runner.provenance import repository
from mlbench.runner.provenance.machine import this_machine

PACKAGES = ("mlbench", "numpy", "scipy", "numba", "llvmlite", "scikit-learn")


def empty_result(plan: Plan, datasets: list[DatasetRecord]) -> Result:
    cases = [CaseResult(**case.model_dump()) for case in plan.cases]
    for case in cases:
        if command := plan.absent.get(case.library):
            case.status, case.reason = "skipped", f"not installed. To get it: {command}"
    return Result(
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        command=["mlbench", *(word.encode(errors="replace").decode() for word in sys.argv[1:])],
        overhead_seconds=Overheads(loading=time.monotonic() - plan.started),
        config=ConfigRecord.of(plan.config),
        environment=describe_environment(plan),
        datasets=datasets,
        published=plan.published,
        cases=cases,
    )


def describe_environment(plan: Plan) -> Environment:
    # An installed copy may sit inside someone else's repository, whose commit is not mlbench's.
    is_checkout = (CODE_PATH / "pyproject.toml").is_file()
    return Environment(
        **this_machine().model_dump(),
        threads=plan.config.threads or 1,
        python=platform.python_version(),
        packages=_versions(plan),
        mlbench_commit=_commit(CODE_PATH) if is_checkout else None,
        project_commit=_commit(Path.cwd()),
    )


def _versions(plan: Plan) -> dict[str, str]:
    imported = {
        case.algorithm.partition(":")[0].partition(".")[0]
        for case in plan.cases
        if case.library == "import"
    }
    versions = {}
    for package in [*PACKAGES, *sorted(imported)]:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _commit(folder: Path) -> Commit | None:
    try:
        root = repository.find_root(folder)
        return Commit(hash=repository.resolve_commit(root, "HEAD"), dirty=repository.is_dirty(root))
    except InputError:
        return None
