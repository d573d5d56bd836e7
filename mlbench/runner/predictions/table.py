"""A run's predictions as one table, in the data files' own rows and labels."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mlbench.results.record import CaseResult, Result, Sample
from mlbench.runner.child.predicted import Predicted
from mlbench.runner.predictions.spool import Spool
from mlbench.tasks.task import Task

_NAMES = dict.fromkeys(("dataset", "experiment", "case", "library"), pa.string())
_PLACES = dict.fromkeys(("repeat", "fold", "row"), pa.int64())


class PredictionTable:
    """It is made a sample at a time, so that it need not fit in memory."""

    def __init__(self, spool: Spool, result: Result) -> None:
        self._spool, self._result = spool, result
        self._labels = functools.cache(self._find_labels)
        types = _NAMES | _PLACES | dict.fromkeys(("truth", "prediction"))
        for columns in self._samples():
            for name, values in columns.items():
                is_same = types.get(name) in (None, values.type)
                types[name] = values.type if is_same else pa.string()  # numbers beside text
        self.schema = pa.schema({name: kind or pa.string() for name, kind in types.items()})

    def batches(self) -> Iterator[pa.RecordBatch]:
        for columns in self._samples():
            gap = pa.nulls(len(columns["row"]))
            arrays = [columns.get(field.name, gap).cast(field.type) for field in self.schema]
            yield pa.record_batch(arrays, schema=self.schema)

    def _samples(self) -> Iterator[dict[str, pa.Array]]:
        return (self._columns(*one) for one in self._spool.scored(self._result))

    def _find_labels(self, dataset: str, task: Task) -> pa.Array | None:
        origin = self._spool.origins[dataset]
        labels = task.labels(origin.target, origin.ys)
        return None if labels is None else as_column(labels)

    def _columns(self, case: CaseResult, sample: Sample, found: Predicted) -> dict[str, pa.Array]:
        origin, task = self._spool.origins[case.dataset], case.task_entry
        labels, count = self._labels(case.dataset, task), len(found.rows)
        shared = case.dataset, *case.key, sample.repeat, sample.fold
        columns = {
            name: pa.repeat(pa.scalar(value, kind), count)
            for (name, kind), value in zip((_NAMES | _PLACES).items(), shared)
        }
        y = origin.ys[-1 if task.is_supervised else 0]  # only a score needs the test file
        columns["row"] = pa.array(found.rows, pa.int64())
        columns["truth"] = as_column(origin.target.labels(y[found.rows]))
        columns["prediction"] = (
            as_column(found.values) if labels is None else labels.take(found.values)
        )
        if found.weights is not None:
            columns["weight"] = as_column(found.weights)
        if labels is not None and found.probabilities is not None:
            by_class = np.zeros((len(labels), count))  # 0 for a class that the model never saw
            by_class[found.classes] = found.probabilities.T
            columns |= probability_columns(labels, by_class)
        return columns


def probability_columns(labels: pa.Array, by_class: np.ndarray) -> dict[str, pa.Array]:
    names = labels.cast(pa.string()).to_pylist()
    return {f"p({name})": pa.array(values) for name, values in zip(names, by_class)}


def as_column(values: Any) -> pa.Array:
    if values.dtype == object:
        return pa.array(values, pa.string())
    return pa.array(values.astype(np.float64), from_pandas=True)  # NaN is missing
