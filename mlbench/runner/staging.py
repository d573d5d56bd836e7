"""Load each dataset once, and put it where workers can read it."""

from pathlib import Path

import numpy as np
from scipy import sparse

from mlbench.errors import InputError
from mlbench.experiment.plan import Plan
from mlbench.experiment.sources import load_material
from mlbench.experiment.splits import Split, fold_of_rows
from mlbench.results.record import DatasetRecord
from mlbench.runner.extras import scatter_of


def stage_dataset(plan: Plan, name: str, folder: Path) -> DatasetRecord:
    data, seed = plan.datasets[name], plan.config.seed
    classify = any(case.task == "classify" for case in plan.cases if case.dataset == name)
    loaded = plan.loaded.pop(name, None)
    material, notes = loaded or load_material(data, seed, classify, plan.config.task is not None)
    search_folds = max(case.search_folds or 0 for case in plan.cases if case.dataset == name)
    if material.units < 2 * search_folds:
        raise InputError(f"it is too small to search on {search_folds} folds.", data.train or name)
    try:
        digest = material.save(folder)
    except OSError as error:
        advice = "Set TMPDIR to a folder with room for it."
        raise InputError(f"cannot store the data for the run: {error}. {advice}") from error
    train, test = material.train, material.test
    holds_out = classify and not test and not data.folds
    held = int((fold_of_rows(material, Split(seed)) == 0).sum()) if holds_out else 0
    return DatasetRecord(
        name=name,
        sha256=digest,
        train_rows=len(train.y) - held,
        test_rows=len(test.y) if test else held or None,
        held_out=holds_out,
        folds=data.folds if classify else None,
        columns=train.X.shape[1],
        classes=len(np.unique(train.y)) if classify else None,
        dtype=data.dtype,
        sparse=sparse.issparse(train.X),
        weighted=train.weights is not None,
        scatter=scatter_of(material),
        notes=notes,
    )
