"""From a training and a test set to the rows that a run uses, saying what was left out."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Dataset
from mlbench.data.prepared import Origin, Part, PreparedData
from mlbench.data.repeats.copies import find_copies, joined
from mlbench.errors import InputError
from mlbench.experiment.config.model import Data
from mlbench.experiment.prepare.features import Features, choose_features
from mlbench.experiment.prepare.groups import grouped_by
from mlbench.experiment.prepare.reading import read_data, refusal_of_infinity
from mlbench.tasks.task import Task
from mlbench.wording import counted

_ALLOW_COPIES = "--copies allow, or `copies: allow` in a config"


def load_prepared(
    data: Data, seed: int, task: Task, insist: bool = False
) -> tuple[PreparedData, list[str]]:
    """The rows, and notes on what was left out. With `insist`, any target suits the task."""
    return prepare(*read_data(data, seed), data, task, insist)


def prepare(
    train: Dataset, test: Dataset | None, data: Data, task: Task, insist: bool
) -> tuple[PreparedData, list[str]]:
    sets = [train] if test is None or data.folds else [train, test]
    files = [data.train or data.name or data.generate, data.test or data.name or data.generate]
    notes = list(dict.fromkeys(note for one in sets for note in one.notes))
    if data.ignore:
        notes.append(f"Ignored, as asked: {', '.join(data.ignore)}.")
    sets = _grouped(sets, data, task, notes, files[0])
    if data.train and not task.is_supervised:
        notes.append(f"The target column, {train.target.name}, is left out.")
    kept = [~np.isnan(one.y) | (not task.is_supervised) for one in sets]
    for rows, file in zip(kept, files):
        if not rows.any():
            raise InputError(f"it has no {'labelled ' if len(rows) else ''}rows.", file)
    ys = [one.y[rows] for one, rows in zip(sets, kept)]
    ys = task.encode_target(train.target, ys, insist, files[0])

    features = choose_features(sets, data.keep, task.has_quantities)
    if not len(features.columns):
        why = " ".join(["it has no numeric or nominal column to learn from.", *features.notes])
        raise InputError(why, files[0])
    notes += features.notes
    if unlabelled := sum(int((~rows).sum()) for rows in kept):
        notes.append(f"Rows with no label are left out: {unlabelled:,}.")

    parts = []
    for at, (one, rows, y) in enumerate(zip(sets, kept, ys)):
        part = _part(one, features, data.dtype)
        if np.isinf(part.X.data if sparse.issparse(part.X) else part.X).any():
            unused = [*features.leaks, *features.unusable, data.group or ""]
            raise refusal_of_infinity(data, train, at > 0, unused)
        parts.append(replace(part if rows.all() else part.take(np.flatnonzero(rows)), y=y))
    groups = None if sets[0].groups is None else sets[0].groups[kept[0]]
    tested = parts[1] if parts[1:] else None
    leaks, targets = tuple(features.leaks), [one.y for one in sets]
    origin = Origin(train.target, targets, sets[0].attributes, features.columns, train.notation)
    prepared = PreparedData(parts[0], tested, features.attributes, groups, leaks, origin)
    if task.is_supervised:
        said = len(notes)
        if data.copies != "allow":
            prepared = _without_leaking_copies(prepared, notes, files[1])
        if why_not := _why_indivisible(prepared, data.folds):
            raise InputError(" ".join([why_not, *notes[said:]]), files[0])
    return prepared, notes


def _grouped(
    sets: list[Dataset], data: Data, task: Task, notes: list[str], file: Any
) -> list[Dataset]:
    if data.group:
        sets, shared = grouped_by(data.group, sets, file)
        notes.append(f"Rows with one value of {data.group} stay on one side of every split.")
        if shared:
            found = f"The two files share {shared:,} of their {data.group} values"
            notes[-1] = f"{found}, so the errors may be too low."
    elif sets[0].groups is not None and task.is_supervised and len(sets) == 1:
        notes.append("Rows with one qid stay on one side of every split.")
    return sets


def _part(dataset: Dataset, features: Features, dtype: str) -> Part:
    X = features.of(dataset.X)
    lay_out = sparse.csr_array if sparse.issparse(X) else np.ascontiguousarray
    weights = None if dataset.weights is None or np.all(dataset.weights == 1) else dataset.weights
    with np.errstate(over="ignore"):  # infinities are refused, with their place
        return Part(lay_out(X, dtype=dtype), dataset.y, weights, rows=np.arange(len(dataset.y)))


def _without_leaking_copies(
    prepared: PreparedData, notes: list[str], test_file: Any
) -> PreparedData:
    """Copies join one group among the training rows, and leave the test rows."""
    train, test = prepared.train, prepared.test
    originals = find_copies([part.X for part in (train, test) if part])
    if originals is None:
        return prepared
    rows = len(train.y)
    if repeats := int((originals[:rows] != np.arange(rows)).sum()):
        before, prepared = (
            prepared,
            replace(prepared, groups=joined(prepared.groups, originals[:rows])),
        )
        found = f"Copies of a row stay on one side of every split: {counted(repeats, 'row')}"
        if before.groups is not None and prepared.units < before.units:
            found += f", which join {before.units:,} groups into {prepared.units:,}"
        notes.append(f"{found}. To split them as usual: {_ALLOW_COPIES}.")
    is_new = originals[rows:] >= rows
    if test and not is_new.all():
        undo = f"To score them: {_ALLOW_COPIES}."
        if not is_new.any():
            found = f"all its {len(is_new):,} rows are copies of training rows"
            raise InputError(f"{found}, so none is left to score. {undo}", test_file)
        found = f"{int((~is_new).sum()):,} of {len(is_new):,}"
        notes.append(f"Test rows that are copies of training rows are not scored: {found}. {undo}")
        prepared = replace(prepared, test=test.take(np.flatnonzero(is_new)))
    return prepared


def _why_indivisible(prepared: PreparedData, folds: int | None) -> str | None:
    if prepared.test is None and prepared.units < 2:
        return "all its rows are in one group, so none can be held out."
    if prepared.units < (folds or 0):
        units = f"{prepared.units} {'rows' if prepared.groups is None else 'groups'}"
        return f"its {units} are too few for {folds} folds. Use fewer."
    return None
