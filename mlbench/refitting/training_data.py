"""Find the rows that a run learnt from, and check that they are still the same."""

import re
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from scipy import sparse

from mlbench.data.prepared import Part, PreparedData
from mlbench.errors import InputError
from mlbench.experiment.config.model import Data
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.results.record import CaseResult, Result


def find_data(
    result: Result, case: CaseResult, train: Path | None, test: Path | None
) -> tuple[Data, PreparedData]:
    """`train` and `test` say where the files are now."""
    wanted = next(one.sha256 for one in result.datasets if one.name == case.dataset)
    problems = []
    for data in _candidates(result, case):
        try:
            data = _moved(data, train, test)
            prepared = load_prepared(data, result.config.seed, case.task_entry, insist=True)[0]
        except InputError as error:
            problems.append(error)
            continue
        if prepared.digest() == wanted:
            return data, prepared
        changed = "its rows, or those of its test file," if data.test else "its rows"
        advice = "Run it again, or give --data the file as it was."
        message = f"{changed} are not those that the result was measured on. {advice}"
        problems.append(InputError(message, data.train or case.dataset))
    raise problems[0] if problems else InputError(f"it does not say where {case.dataset} is from.")


def _candidates(result: Result, case: CaseResult) -> list[Data]:
    """Several, if a study has files of one name in different folders."""
    config = result.config.model_dump()
    own = (one.data for one in result.config.experiments if one.name == case.configured_experiment)
    single = next(own, None) or config.get("data")
    try:
        found = [*map(Data.model_validate, [single] if single else config.get("datasets") or [])]
    except ValidationError as error:
        raise InputError(f"its `data` is damaged: {error.errors()[0]['msg']}") from None
    return [
        one for one in found if re.fullmatch(rf"{re.escape(one.title)}( \(\d+\))?", case.dataset)
    ]


def _moved(data: Data, train: Path | None, test: Path | None) -> Data:
    for path, had, flag in (train, data.train, "--data"), (test, data.test, "--test"):
        if path and not had:
            raise InputError(f"the run read no such file, so {flag} has nothing to replace.", path)
        if had and not path and not had.exists():
            message = "the run's data is no longer here. Say where it is now"
            raise InputError(f"{message} with {flag} FILE.", had)
    return data.model_copy(update={"train": train or data.train, "test": test or data.test})


def labelled_rows(prepared: PreparedData) -> Part:
    """The training rows and then any test rows, each of which is a group of its own."""
    train, test, groups = prepared.train, prepared.test, prepared.groups
    if test is None:
        return Part(train.X, train.y, train.weights, groups)
    X = (
        sparse.vstack([train.X, test.X], "csr")
        if sparse.issparse(train.X)
        else np.r_[train.X, test.X]
    )
    weights = [np.ones(len(one.y)) if one.weights is None else one.weights for one in (train, test)]
    is_weighted = train.weights is not None or test.weights is not None
    if groups is not None:
        numbers = np.unique(groups, return_inverse=True)[1]
        groups = np.append(numbers, len(numbers) + np.arange(len(test.y)))
    return Part(
        X, np.append(train.y, test.y), np.concatenate(weights) if is_weighted else None, groups
    )
