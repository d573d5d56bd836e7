"""Line a test set up with its training set: columns and labels by name, never by position."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Numbered
from mlbench.data.formats.lookalikes import caseless, plain_spelling
from mlbench.data.reader import as_dense, as_sparse, csr_view
from mlbench.data.recoding import recode, recode_columns
from mlbench.errors import InputError
from mlbench.wording import listed, quoted

_PLAIN_NUMBER = re.compile(r"-?\d{1,30}(\.\d{0,30})?", re.ASCII)
_TEXT = ("nominal", "string")


def align(train: Dataset, test: Dataset, file: str) -> tuple[Dataset, Dataset]:
    """Both with the same attributes and target. `file` is the test file, for messages."""
    if sparse.issparse(train.X) or sparse.issparse(test.X):
        train, test = (replace(data, X=as_sparse(data.X)) for data in (train, test))
    if isinstance(train.attributes, Numbered) and isinstance(test.attributes, Numbered):
        one, other = train.attributes.indices, test.attributes.indices
        both = range(min(one.start, other.start), max(one.stop, other.stop))
        train, test = _at_indices(train, both), _at_indices(test, both)
    else:
        _refuse_other_columns(test, train, file)
        test = _reorder(test, train.attributes, file)
    test = _recoded(test, train, file)
    return replace(train, attributes=test.attributes, target=test.target), test


def conform(data: Dataset, train: Dataset, file: str) -> Dataset:
    """`data` with the training set's columns, codes and layout. Other columns are left out."""
    if isinstance(data.attributes, Numbered):
        if isinstance(train.attributes, Numbered):
            data = _at_indices(data, train.attributes.indices)
        else:  # a column that LIBSVM never mentions is all zeros
            found = (re.fullmatch(r"x(\d{1,7})", one.name, re.ASCII) for one in train.attributes)
            indices = [int(index[1]) for index in found if index]
            data = _at_indices(data, range(max(indices, default=0) + 1))
    if not (isinstance(data.attributes, Numbered) and isinstance(train.attributes, Numbered)):
        data = _reorder(data, train.attributes, file)
    data = _recoded(data, train, file)
    return replace(data, X=as_sparse(data.X) if sparse.issparse(train.X) else as_dense(data.X))


def with_target_as_column(data: Dataset, train: Dataset) -> Dataset:
    """Without a target. A file that lacks one is read with its last column in its place."""
    X, attributes = data.X, data.attributes
    if not isinstance(train.attributes, Numbered) and not isinstance(attributes, Numbered):
        y, attributes = data.y[:, None], (*attributes, data.target)
        X = sparse.hstack([X, sparse.csr_array(y)], "csr") if sparse.issparse(X) else np.c_[X, y]
    unknown = np.full(len(data.y), np.nan)
    return replace(data, X=X, y=unknown, attributes=attributes, target=train.target)


def _at_indices(data: Dataset, wanted: range) -> Dataset:
    """LIBSVM data with a column for each of these indices, and no other."""
    assert isinstance(data.attributes, Numbered)
    own, X = data.attributes.indices, as_sparse(data.X)
    if own.start < wanted.start or own.stop > wanted.stop:
        X = X[:, max(wanted.start - own.start, 0) : wanted.stop - own.start]
    if own.start > wanted.start:
        X.indices += own.start - wanted.start
    X = csr_view(X.data, X.indices, X.indptr, len(wanted))
    return replace(data, X=X, attributes=Numbered(wanted))


def _refuse_other_columns(test: Dataset, train: Dataset, file: str) -> None:
    if isinstance(train.attributes, Numbered) != isinstance(test.attributes, Numbered) and (
        len(train.attributes) != len(test.attributes)
    ):
        message = "only one of this and the training file is LIBSVM, and their widths differ."
        raise InputError(f"{message} Convert both to one format.", file)
    known, given = ({one.name for one in data.attributes} for data in (train, test))
    if given > known:
        extra = (one.name for one in test.attributes if one.name not in known)
        raise InputError(f"has {listed(extra)}, which the training file lacks.", file)


def _reorder(test: Dataset, wanted: Sequence[Attribute], file: str) -> Dataset:
    positions = {attribute.name: at for at, attribute in enumerate(test.attributes)}
    if any(one.name not in positions for one in wanted):
        absent = (one.name for one in wanted if one.name not in positions)
        raise InputError(f"lacks {listed(absent)}, which the training file has.", file)
    order = [positions[one.name] for one in wanted]
    X = test.X
    if order != list(range(len(positions))):
        X = X.take(order, axis=1) if isinstance(X, np.ndarray) else X[:, order].sorted_indices()
    return replace(test, X=X, attributes=tuple(test.attributes[at] for at in order))


def _recoded(test: Dataset, train: Dataset, file: str) -> Dataset:
    """`test`, whose columns are in the training file's order already, with that file's codes."""
    notes = list(test.notes)
    if not isinstance(test.attributes, Numbered):
        pairs = zip(train.attributes, test.attributes)
        united = [_merge_attribute(one, other, file, notes) for one, other in pairs]
        recodings = {at: codes for at, (_, codes) in enumerate(united) if codes is not None}
        attributes = tuple(attribute for attribute, _ in united)
        test = replace(test, X=recode_columns(test.X, recodings), attributes=attributes)
    target, codes = _merge_attribute(train.target, test.target, file, notes)
    y = test.y if codes is None else recode(test.y, codes)
    return replace(test, target=target, y=y, notes=tuple(notes))


def _merge_attribute(
    train: Attribute, test: Attribute, file: str, notes: list[str]
) -> tuple[Attribute, np.ndarray | None]:
    """One attribute for both, and the new code of each of the test file's values if any changes.

    Values that only the test file has come last, so that the training file's codes stand.
    """
    if train.kind != test.kind and not (train.kind in _TEXT and test.kind in _TEXT):
        kinds = f"{test.kind} here but {train.kind} in the training file"
        raise InputError(f"{quoted(test.name)} is {kinds}. Declare it alike in both.", file)
    if train.values[: len(test.values)] == test.values:
        return train, None
    paired = _pair_spellings(train, test, file) if train.kind == "nominal" else {}
    for label, known in list(paired.items())[:1]:
        found = (
            f"In {quoted(test.name)}, the test file's labels are paired with the training file's"
        )
        notes.append(f"{found}, such as {quoted(label)} with {quoted(known)}.")
    values = tuple(paired.get(value, value) for value in test.values)
    codes = {value: code for code, value in enumerate(dict.fromkeys(train.values + values))}
    return replace(train, values=tuple(codes)), np.array([codes[value] for value in values])


def _meaning(label: str) -> str | Decimal:
    return Decimal(label) if _PLAIN_NUMBER.fullmatch(label) else caseless(label)


def _pair_spellings(train: Attribute, test: Attribute, file: str) -> dict[str, str]:
    """The training label for each test label that differs from it only in case or a final stop, or
    that is the same number.

    UCI's census test file ends each label with a full stop, and pandas writes 1.0 beside a gap.
    """
    known, given = set(train.values), set(test.values)
    candidates: dict[str | Decimal, list[str]] = {}
    for label in train.values:
        candidates.setdefault(_meaning(label), []).append(label)
    paired: dict[str, str] = {}
    for label in (label for label in test.values if label not in known):
        alike = candidates.get(_meaning(label), [])
        if len(alike) == 1 and alike[0] not in given:
            paired[label] = alike[0]
            given.add(alike[0])
        elif any(plain_spelling(label) == plain_spelling(one) for one in alike):
            found = f"{quoted(label)} here but {listed(alike)} in the training file"
            advice = "The labels do not match one to one. Spell them alike."
            raise InputError(f"{quoted(test.name)} has {found}. {advice}", file)
    return paired
