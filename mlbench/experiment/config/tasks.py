"""Each experiment's task, and the metric and class weights that go with it."""

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.errors import InputError
from mlbench.experiment.config.document import Document, Place
from mlbench.experiment.config.model import Config
from mlbench.metrics.registry import METRICS, find_metric, metrics_of
from mlbench.tasks.registry import DEFAULT_TASK, find_task


def resolve_tasks(config: Config, document: Document, task: str | None, metric: str | None) -> None:
    """`task` and `metric` are the command line's. A task that nothing names stays None."""
    written = config.metric if "metric" in config.model_fields_set else None
    metric = metric and find_metric(metric).name
    config.task = task or config.task or _implied_task(config, metric or written)
    for at, experiment in enumerate(config.experiments):
        is_apart = task is None and experiment.task not in (None, config.task)
        experiment.task = task or experiment.task or config.task
        wanted, own = find_task(experiment.task or DEFAULT_TASK), experiment.metric or written
        # A metric for the whole run is not meant for an experiment that has a task of its own,
        # nor is the config's metric meant for the command line's task.
        choices: list[tuple[str | None, bool, Place | None]] = [
            (metric, is_apart, None),
            (experiment.metric, bool(task), ("experiments", at, "metric")),
            (written, is_apart or bool(task), ("metric",)),
        ]
        experiment.metric = wanted.default_metric
        for name, may_differ, place in choices:
            if name and METRICS[name].task == wanted.name:
                experiment.metric = name
                break
            if name and not may_differ:
                message = foreign_metric(name, wanted.name)
                raise document.error(place, message) if place else InputError(message)
        is_balanced = METRICS[experiment.metric].balances_classes
        if own and METRICS[own].balances_classes and not is_balanced:
            experiment.class_weight = None  # it went with that metric
        experiment.class_weight = experiment.class_weight or ("balanced" if is_balanced else "none")
    config.metric = metric or written or find_task(config.task or DEFAULT_TASK).default_metric


def foreign_metric(name: str, task: str) -> str:
    own = ", ".join(metrics_of(task))
    return f"{name} is a metric for the task {METRICS[name].task}. For {task}, use one of {own}."


def _implied_task(config: Config, metric: str | None) -> str | None:
    """That of a metric, or of an algorithm that does only one task, if it is not the default."""
    experiments = [experiment for experiment in config.experiments if not experiment.task]
    metrics = [metric if experiments else None, *(experiment.metric for experiment in experiments)]
    names = [entry.name for experiment in experiments for entry in experiment.algorithms]
    tasks = [METRICS[name].task for name in metrics if name]
    tasks += [ALGORITHMS[name].task for name in names if name in ALGORITHMS]
    return next(
        (one for one in tasks if one != DEFAULT_TASK and find_task(one).is_supervised), None
    )
