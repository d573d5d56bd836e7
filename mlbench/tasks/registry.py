"""Every task, by name. Entries hold import paths, so that `--help` can list them quickly."""

import functools
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlbench.tasks.task import Task

# An imported class belongs to the first that claims it. A clusterer may well have `predict`.
_PATHS = {
    "cluster": "cluster:Clustering",
    "classify": "classify.task:Classification",
    "regress": "regress.task:Regression",
}
TASK_NAMES = tuple(_PATHS)
DEFAULT_TASK = "classify"


@functools.cache
def find_task(name: str) -> Task:
    return pkgutil.resolve_name(f"{__package__}.{_PATHS[name]}")()
