"""Which cases the config has gained since a commit, which need not be able to run them."""

from pathlib import Path
from typing import Any

from mlbench.errors import InputError
from mlbench.experiment.config.document import read_document
from mlbench.experiment.config.model import Config, Entry, Experiment
from mlbench.experiment.config.tasks import resolve_tasks
from mlbench.experiment.planning.case import Case, Key
from mlbench.experiment.planning.plan import Plan
from mlbench.experiment.planning.sweeps import spread_lists
from mlbench.tasks.registry import DEFAULT_TASK


def find_new_cases(plan: Plan, old_config: Path) -> set[Key]:
    """The old config is not planned, since the classes that it names may be gone."""
    if not old_config.exists():
        return {case.key for case in plan.cases}
    try:
        spread_lists(document := read_document(old_config))
        resolve_tasks(old := Config.from_document(document), document, None, None)
    except InputError:
        return set()
    known = [
        _row(experiment, entry) for experiment in old.experiments for entry in experiment.algorithms
    ]
    return {
        case.key
        for experiment in plan.config.experiments
        for entry in experiment.algorithms
        if _row(experiment, entry) not in known
        for case in plan.cases
        if case.configured_experiment == experiment.name and _comes_from(case, entry)
    }


def _row(experiment: Experiment, entry: Entry) -> tuple[Any, ...]:
    """What the code is asked to do. A row that was only renamed or moved is not new."""
    is_warm = experiment.warm_start if entry.warm_start is None else entry.warm_start
    task = experiment.task or DEFAULT_TASK
    return entry.name, task, experiment.params | entry.params, experiment.grid | entry.grid, is_warm


def _comes_from(case: Case, entry: Entry) -> bool:
    has_keys = {*entry.params, *entry.grid} <= {*case.params, *(case.grid or {})}
    return case.algorithm == entry.name and has_keys and case.label.startswith(entry.label or "")
