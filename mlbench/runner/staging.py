"""Load each dataset once, and put it where workers can read it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse

from mlbench.data.prepared import PreparedData
from mlbench.errors import InputError
from mlbench.experiment.planning.plan import Plan
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.experiment.prepare.splits import Split, fold_of_rows
from mlbench.results.record import MOST_EXPLAINED_CLASSES, DatasetRecord
from mlbench.runner.child.diagnostics import scatter_of
from mlbench.runner.predictions.spool import Spool
from mlbench.tasks.task import Task


def stage_datasets(
    plan: Plan,
    scratch: Path,
    announce: Callable[[str], None] = lambda name: None,
    spool: Spool | None = None,
) -> tuple[dict[str, Path], list[DatasetRecord]]:
    """Each dataset's folder by its name, and their records."""
    folders, records = {name: scratch / str(at) for at, name in enumerate(plan.datasets)}, []
    for name, folder in folders.items():
        announce(name)
        records.append(stage_dataset(plan, name, folder, spool))
    return folders, records


def _labels(prepared: PreparedData, task: Task) -> list[str] | None:
    origin = prepared.origin
    labels = task.labels(origin.target, origin.ys) if origin else None
    if labels is None or len(labels) > MOST_EXPLAINED_CLASSES:
        return None
    return [f"{one:.15g}" if isinstance(one, float) else str(one) for one in labels.tolist()]


def stage_dataset(plan: Plan, name: str, folder: Path, spool: Spool | None = None) -> DatasetRecord:
    data, seed = plan.datasets[name], plan.config.seed
    cases = [case for case in plan.cases if case.dataset == name]
    # Cases that use no target can share the rows of those that do.
    task = max((case.task_entry for case in cases), key=lambda task: task.is_supervised)
    loaded = plan.loaded.pop(name, None)
    prepared, notes = loaded or load_prepared(data, seed, task, bool(plan.tasks.get(name)))
    search_folds = max((case.search_folds or 0 for case in cases if not case.tune), default=0)
    if prepared.units < 2 * search_folds:
        raise InputError(f"it is too small to search on {search_folds} folds.", data.train or name)
    if spool and prepared.origin:
        spool.origins[name] = prepared.origin
    try:
        prepared.save(folder, with_rows=spool is not None)
    except OSError as error:
        advice = "Set TMPDIR to a folder with room for it."
        raise InputError(f"cannot store the data for the run: {error}. {advice}") from error
    train, test = prepared.train, prepared.test
    holds_out = task.is_supervised and not test and not data.folds
    held = int((fold_of_rows(prepared, Split(task, seed)) == 0).sum()) if holds_out else 0
    return DatasetRecord(
        name=name,
        sha256=prepared.digest(),
        train_rows=len(train.y) - held,
        test_rows=len(test.y) if test else held or None,
        held_out=holds_out,
        folds=data.folds if task.is_supervised else None,
        columns=train.X.shape[1],
        nominal_columns=len(prepared.nominal),
        classes=len(np.unique(train.y)) if task.has_classes else None,
        labels=_labels(prepared, task),
        dtype=data.dtype,
        sparse=sparse.issparse(train.X),
        weighted=train.weights is not None,
        scatter=scatter_of(prepared, task),
        notes=notes,
    )
