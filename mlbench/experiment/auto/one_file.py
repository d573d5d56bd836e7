"""A run without a config: choose the config that suits a data file, then plan it like any other."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlbench.algorithms.registry import BLEND, space_of
from mlbench.data import limits
from mlbench.data.dataset import Dataset, Numbered
from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.experiment.auto.saved_config import config_text
from mlbench.experiment.config.document import Document
from mlbench.experiment.config.model import Config, Data
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.config.tasks import foreign_metric
from mlbench.experiment.planning.plan import Plan, plan_document
from mlbench.experiment.planning.selection import check_patterns, is_picked
from mlbench.experiment.prepare.reading import read_data
from mlbench.experiment.prepare.sources import prepare
from mlbench.metrics.registry import find_metric
from mlbench.peers.registry import find_library
from mlbench.tasks.registry import DEFAULT_TASK, TASK_NAMES, find_task
from mlbench.tasks.suite import Family
from mlbench.tasks.task import SupervisedTask, Task
from mlbench.wording import quoted

DEFAULT_BUDGET = 120
# The least time in which a fold can be tuned, on two cores.
_START_SECONDS, _SECONDS_A_FOLD, _ROWS_A_SECOND, _VALUES_A_SECOND = 5, 0.7, 2000, 100_000
_FEWER_FOLDS = 5
OURS = ("mlbench",)


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    config_text: str


def propose(file: Path, options: Overrides, config_path: Path | None = None) -> Proposal:
    """The config's paths are relative to `config_path`, where the caller may save it."""
    if options.data:
        raise InputError("this is data already, so --data has no config to go with.", file)
    data, metric = options.data_of(file), find_metric(options.metric) if options.metric else None
    asked = find_task(options.task) if options.task else None
    if asked and not asked.is_supervised and (metric or data.test or data.group):
        raise InputError(f"--metric, --test and --group do not go with --task {asked.name}.")
    if asked and metric and metric.task != asked.name:
        raise InputError(foreign_metric(metric.name, asked.name))
    train, test = read_data(data, options.seed or 0, target_by_name=True)
    task = asked or (find_task(metric.task) if metric else _task_that_suits(train))
    prepared, notes = prepare(train, test, data, task, insist=asked is not None)
    suite = task.suite(prepared, train, metric, file)
    if task.is_supervised:
        other = "" if options.target else " To choose another: --target NAME."
        notes.insert(0, f"The target is the column {quoted(train.target.name)}.{other}")
    if not asked and (remark := task.remark_on(train.target, prepared.train.y)):
        notes.insert(1, remark)
    notes += suite.notes
    data.folds = _affordable(suite.folds, prepared, task, options.budget or DEFAULT_BUDGET)
    if not isinstance(train.attributes, Numbered):
        data.target = train.target.name
    # Columns can be ignored by name only up to some width. Past it, they are found again.
    if len(train.attributes) <= limits.ARFF_ATTRIBUTES:
        data.ignore += prepared.leaks

    path, families = (
        (config_path or Path("config.yaml")).absolute(),
        _chosen(suite.families, options, task.name),
    )
    defaults = {key: field.default for key, field in Config.model_fields.items()}
    compares_times = not task.is_supervised or set(options.libraries or ()) - {*OURS}
    config = {
        "name": file.name.partition(".")[0] or "run",
        "data": _described(data, path.parent.resolve(), task.is_supervised),
        "task": task.name if task.is_supervised and (asked or task.name != DEFAULT_TASK) else None,
        "metric": suite.metric,
        "libraries": list(
            options.libraries or (OURS if task.is_supervised else defaults["libraries"])
        ),
        "baseline": options.baseline,
        "budget": options.budget or DEFAULT_BUDGET,
        "repeats": options.repeats or (defaults["repeats"] if compares_times else 1),
        "threads": options.threads,
        "timeout": options.timeout,
        "seed": options.seed or defaults["seed"],
        "experiments": [
            {"name": one.name, **one.keys, "algorithms": one.algorithms} for one in families
        ],
    }
    config = {key: value for key, value in config.items() if value is not None}
    text = config_text(config, notes, [one.why for one in families])
    plan = plan_document(Document(path, config), Overrides())
    plan.loaded = dict.fromkeys(plan.datasets, (prepared, notes))
    return Proposal(plan, text)


def _affordable(folds: int | None, prepared: PreparedData, task: Task, budget: float) -> int | None:
    """Each fold is tuned afresh. If the budget cannot pay for that, a quarter is held out."""
    X, y = prepared.train.X, prepared.train.y
    outputs = max(len(np.unique(y)) - 1, 1) if task.has_classes else 1
    seconds = _SECONDS_A_FOLD + len(y) / _ROWS_A_SECOND + X.size * outputs / _VALUES_A_SECOND
    choices = [folds, min(folds, _FEWER_FOLDS)] if folds else []
    return next((one for one in choices if _START_SECONDS + one * seconds <= budget), None)


def _task_that_suits(train: Dataset) -> Task:
    """If none does, the default task says why it cannot take the target."""
    y, tasks = train.y[~np.isnan(train.y)], map(find_task, TASK_NAMES)
    fitting = (
        one for one in tasks if isinstance(one, SupervisedTask) and one.suits(train.target, y)
    )
    return next(fitting, find_task(DEFAULT_TASK))


def _chosen(families: list[Family], options: Overrides, task: str) -> list[Family]:
    def names(row: dict[str, Any]) -> list[str]:
        family = (
            space_of(row["name"]).title if row.get("tune") and "label" not in row else row["name"]
        )
        return [row["name"], row.get("label") or family]

    rows = [row for family in families for row in family.algorithms]
    for row in rows:
        row["name"] = _variant([row["name"], *row.pop("others", ())], options, task)
    check_patterns(options.only, [name for row in rows for name in names(row)])
    for family in families:
        family.algorithms = [
            row for row in family.algorithms if is_picked(names(row), options.only)
        ]
        if [row["name"] for row in family.algorithms] == [BLEND]:
            raise InputError("the blend needs other rows, and --only leaves it none.")
    return [family for family in families if family.algorithms]


def _variant(names: list[str], options: Overrides, task: str) -> str:
    """The first that `--only` picks, and that most of the `--libraries` have."""
    libraries = [find_library(name, task) for name in options.libraries or ()]

    def merit(name: str) -> tuple[bool, int]:
        return is_picked([name], options.only), sum(one.offers(name, {}) for one in libraries)

    return max(names, key=merit) if names[1:] else names[0]


def _described(data: Data, folder: Path, is_split: bool) -> dict[str, Any]:
    described = data.model_dump(mode="json", exclude_defaults=True)
    for key in described.keys() & {"train", "test"}:
        path = Path(described[key])
        whole = path.absolute().parent.resolve() / path.name
        relative = os.path.relpath(whole, folder)
        described[key] = str(whole) if relative.startswith(("~", "../../")) else relative
    return described | ({"copies": data.copies} if is_split else {})
