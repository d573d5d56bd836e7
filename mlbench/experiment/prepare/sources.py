"""From a training and a test set to the rows that a run uses, saying what was left out."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Dataset
from mlbench.data.prepared import Part, PreparedData
from mlbench.errors import InputError
from mlbench.experiment.config.model import Data
from mlbench.experiment.prepare.features import Features, choose_features
from mlbench.experiment.prepare.groups import grouped_by
from mlbench.experiment.prepare.leaks.copies import find_copies, joined
from mlbench.experiment.prepare.reading import read_data, refusal_of_infinity
from mlbench.tasks.class_targets import check_classes
from mlbench.wording import counted

_ALLOW_COPIES = "--copies allow, or `copies: allow` in a config"


def load_prepared(
    data: Data, seed: int, classify: bool, insist: bool = False
) -> tuple[PreparedData, list[str]]:
    """The rows, and notes on what was left out. Only classifiers need the target to be classes,
    and with `insist` any target is."""
    return prepare(*read_data(data, seed), data, classify, insist)


def prepare(
    train: Dataset, test: Dataset | None, data: Data, classify: bool, insist: bool
) -> tuple[PreparedData, list[str]]:
    sets = [train] if test is None or data.folds else [train, test]
    files = [data.train or data.name or data.generate, data.test or data.name or data.generate]
    notes = list(dict.fromkeys(note for one in sets for note in one.notes))
    if data.ignore:
        notes.append(f"Ignored, as asked: {', '.join(data.ignore)}.")
    sets = _grouped(sets, data, classify, notes, files[0])
    if data.train and not classify:
        notes.append(f"The target column, {train.target.name}, is left out.")

    kept = [~np.isnan(one.y) if classify else np.ones(len(one.y), bool) for one in sets]
    for rows, file in zip(kept, files):
        if not rows.any():
            raise InputError(f"it has no {'labelled ' if len(rows) else ''}rows.", file)
    if classify:
        check_classes(train.target, train.y[kept[0]], insist, files[0])
    features = choose_features(sets, data.keep)
    if not len(features.columns):
        why = " ".join(["it has no numeric or nominal column to learn from.", *features.notes])
        raise InputError(why, files[0])
    notes += features.notes
    if unlabelled := sum(int((~rows).sum()) for rows in kept):
        notes.append(f"Rows with no label are left out: {unlabelled:,}.")

    classes = np.unique(np.concatenate([one.y[rows] for one, rows in zip(sets, kept)]))
    parts = [_part(one, features, classes if classify else None, data.dtype) for one in sets]
    for at, part in enumerate(parts):
        if np.isinf(part.X.data if sparse.issparse(part.X) else part.X).any():
            unused = [*features.leaks, *features.unusable, data.group or ""]
            raise refusal_of_infinity(data, train, at > 0, unused)
    parts = [
        one if rows.all() else one.take(np.flatnonzero(rows)) for one, rows in zip(parts, kept)
    ]
    groups = None if sets[0].groups is None else sets[0].groups[kept[0]]
    tested = parts[1] if parts[1:] else None
    prepared = PreparedData(parts[0], tested, features.nominal, groups, tuple(features.leaks))
    if classify:
        said = len(notes)
        if data.copies != "allow":
            prepared = _without_leaking_copies(prepared, notes, files[1])
        if why_not := _why_indivisible(prepared, data.folds):
            raise InputError(" ".join([why_not, *notes[said:]]), files[0])
    return prepared, notes


def _grouped(
    sets: list[Dataset], data: Data, classify: bool, notes: list[str], file: Any
) -> list[Dataset]:
    if data.group:
        sets, shared = grouped_by(data.group, sets, file)
        notes.append(f"Rows with one value of {data.group} stay on one side of every split.")
        if shared:
            found = f"The two files share {shared:,} of their {data.group} values"
            notes[-1] = f"{found}, so the errors may be too low."
    elif sets[0].groups is not None and classify and len(sets) == 1:
        notes.append("Rows with one qid stay on one side of every split.")
    return sets


def _part(dataset: Dataset, features: Features, classes: np.ndarray | None, dtype: str) -> Part:
    X = features.of(dataset.X)
    with np.errstate(over="ignore"):  # infinities are refused, with their place
        X = (
            sparse.csr_array(X, dtype=dtype)
            if sparse.issparse(X)
            else np.ascontiguousarray(X, dtype)
        )
    y = (
        np.zeros(len(dataset.y), np.intp)
        if classes is None
        else np.searchsorted(classes, dataset.y)
    )
    weights = None if dataset.weights is None or np.all(dataset.weights == 1) else dataset.weights
    return Part(X, y, weights)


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
