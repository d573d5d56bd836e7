"""New rows, from a file, a dataset or a DataFrame, in the columns and codes of a run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Numbered
from mlbench.data.loading import read_frame, read_to_predict
from mlbench.data.pairing import conform, with_target_as_column
from mlbench.data.prepared import PreparedData
from mlbench.data.reader import as_dense
from mlbench.data.recoding import recode_columns
from mlbench.errors import InputError
from mlbench.experiment.prepare.features import Features
from mlbench.wording import counted, quoted

# No file has this column, so whatever stands in a new file's target is never read.
_NO_TARGET = Attribute("\0")


@dataclass(frozen=True)
class Columns:
    """`template` has no rows. It has only the columns in use, unless they are LIBSVM's."""

    template: Dataset
    used: Features

    @classmethod
    def of(cls, prepared: PreparedData) -> Self:
        origin = prepared.origin
        assert origin
        attributes, used, X = origin.attributes, origin.columns, prepared.train.X
        if not isinstance(attributes, Numbered):
            attributes, used = tuple(attributes[at] for at in used), np.arange(len(used))
        lay_out = sparse.csr_array if sparse.issparse(X) else np.zeros
        empty = lay_out((0, len(attributes)), dtype=X.dtype)
        template = Dataset(empty, np.zeros(0), attributes, _NO_TARGET, notation=origin.notation)
        return cls(template, Features(used))

    def read(
        self, source: Any, format: str | None = None, missing: list[str] | None = None
    ) -> Dataset:
        if isinstance(source, str | os.PathLike):
            return replace(
                read_to_predict(source, format, missing, self.template), name=os.fspath(source)
            )
        if isinstance(source, Dataset):
            data = with_target_as_column(source, self.template)
            return conform(replace(data, X=data.X.copy()), self.template, source.name or "the data")
        if hasattr(source, "columns"):
            return read_frame(source, self.template)
        raise InputError(
            "columns are matched by name, so give a path, a DataFrame, or what `mlbench.load` "
            f"returns, and not a {type(source).__name__}."
        )

    def describe_unseen(self, data: Dataset) -> Iterator[str]:
        for at, known in self._with_new_levels(data).items():
            codes = as_dense(data.X[:, [at]])[:, 0]
            if len(unseen := codes[codes >= known]):
                name, example = data.attributes[at].name, data.attributes[at].values[int(unseen[0])]
                found = f"In {quoted(name)}, values that the run never saw count as missing"
                yield f"{found}: {counted(len(unseen), 'cell')}, such as {quoted(example)}."

    def _with_new_levels(self, data: Dataset) -> dict[int, int]:
        """Those columns, and how many levels the run knew in each."""
        if isinstance(data.attributes, Numbered):
            return {}
        pairs = enumerate(zip(self.template.attributes, data.attributes))
        return {
            at: len(old.values) for at, (old, new) in pairs if len(new.values) > len(old.values)
        }

    def values(self, data: Dataset) -> Any:
        """Of what `read` returned, which it may change. An unseen level is missing."""
        unseen = {}
        for at, known in self._with_new_levels(data).items():
            codes = np.arange(len(data.attributes[at].values))
            unseen[at] = np.where(codes < known, codes, np.nan)
        with np.errstate(over="ignore"):
            X = self.used.of(recode_columns(data.X, unseen)).astype(self.template.X.dtype)
        if np.isinf(X.data if sparse.issparse(X) else X).any():
            entries = sparse.coo_array(X)
            row, column = (int(part[np.isinf(entries.data)][0]) for part in entries.coords)
            name = quoted(data.attributes[int(self.used.columns[column])].name)
            message = f"in row {row + 1:,}, {name} is infinite, or too large for {X.dtype}."
            raise InputError(message, data.name)
        return X
