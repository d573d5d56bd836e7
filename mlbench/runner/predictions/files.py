"""The file of predictions: where it may go, and its two formats."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import csv, parquet

from mlbench.data.formats.delimited.spelling import guard_text
from mlbench.data.streams.atomic import atomic_write
from mlbench.errors import InputError
from mlbench.experiment.planning.plan import Plan
from mlbench.runner.provenance.named_files import NamedFiles


def check_place(path: Path) -> None:
    """Refuse now what would otherwise fail only after the whole run."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"a file of predictions must end in {' or '.join(_WRITERS)}.", path)
    folder = Path(os.path.realpath(path)).parent
    if not os.path.isdir(folder):
        raise InputError("there is no such folder for the predictions.", path.parent)
    if not os.access(folder, os.W_OK) or (os.path.exists(path) and not os.path.isfile(path)):
        raise InputError("the predictions cannot be written here. Choose another name.", path)


def check_unused(path: Path, plan: Plan, others: Iterable[Path | None]) -> None:
    """It may be none of the plan's inputs and `others`, nor inside a Parquet folder among them."""
    named = NamedFiles(plan.import_paths)
    inputs = [file for data in plan.datasets.values() for file in (data.train, data.test)]
    inputs += {file for case in plan.cases for file in named.of(case)}
    check_apart(path, [*inputs, *others], "--predictions")


def check_apart(path: Path, inputs: Iterable[Path | None], flag: str) -> None:
    real = Path(os.path.realpath(path))
    for used in filter(None, inputs):
        is_same = os.path.exists(path) and os.path.exists(used) and path.samefile(used)
        if is_same or real.is_relative_to(os.path.realpath(used)):
            message = f"the predictions would change {str(used)!r}, which this run uses."
            raise InputError(f"{message} Give {flag} another name.", path)


def write_predictions(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with atomic_write(path) as file:
        _WRITERS[path.suffix.lower()](schema, batches, file)


def _write_parquet(schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: BinaryIO) -> None:
    with parquet.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_csv(schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: BinaryIO) -> None:
    with csv.CSVWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(pa.record_batch([*map(_guarded, batch.columns)], schema))


def _guarded(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column
    encoded = column.dictionary_encode()
    return pa.array(map(guard_text, encoded.dictionary.to_pylist()), column.type).take(
        encoded.indices
    )


_WRITERS = {".csv": write_csv, ".parquet": _write_parquet}
