"""What every format's reader offers: its columns, and its rows a block at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from mlbench.data.dataset import Attribute, Dataset, Notation, Numbered

NO_GROUP = -1
BLOCK_CELLS = 1 << 18
TARGET_NAMES = ("class", "label", "target")


@dataclass(frozen=True)
class Block:
    """Consecutive rows in float64, good only until the reader is asked for the next block.

    A string cell holds a position in this block's own `strings`, which starts with the empty
    string, so that streaming through a text column keeps none of it.
    """

    X: np.ndarray | sparse.csr_array
    y: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    strings: Sequence[str] = ("",)

    @property
    def cells(self) -> np.ndarray:
        """The stored values of `X`, flat."""
        return self.X.reshape(-1) if isinstance(self.X, np.ndarray) else self.X.data

    @property
    def cell_columns(self) -> np.ndarray:
        """The column of each of `cells`."""
        if isinstance(self.X, np.ndarray):
            return np.tile(np.arange(self.X.shape[1], dtype=np.int32), len(self.y))
        return self.X.indices

    def rows(self, start: int, stop: int) -> Block:
        weights, groups = (a if a is None else a[start:stop] for a in (self.weights, self.groups))
        return Block(self.X[start:stop], self.y[start:stop], weights, groups, self.strings)


@dataclass(frozen=True)
class Hints:
    """What the caller knows of the columns. `like` holds the training file's, by name, and
    with `only_like` no other is wanted.

    With `target_by_name`, a table's one column called class, label or target is preferred to the
    last as the default target. Rows that are `to_predict` must keep their places, so one of empty
    cells is not skipped.
    """

    target: str | None = None
    ignore: frozenset[str] = frozenset()
    keep: frozenset[str] = frozenset()
    notation: Notation = field(default_factory=Notation)
    like: Mapping[str, Attribute] = field(default_factory=dict)
    only_like: bool = False
    target_by_name: bool = False
    to_predict: bool = False

    @classmethod
    def of(
        cls,
        target: str | None = None,
        ignore: Iterable[str] = (),
        keep: Iterable[str] = (),
        missing: Iterable[str] | None = None,
    ) -> Hints:
        spellings = None if missing is None else tuple(text.strip() for text in _several(missing))
        return cls(
            target, frozenset(_several(ignore)), frozenset(_several(keep)), Notation(spellings)
        )

    def skips(self, name: str) -> bool:
        """Whether a column will be left out, so that nothing in it is a reason to refuse."""
        return name in self.ignore or (self.only_like and bool(self.like) and name not in self.like)

    def choose_target(self, names: list[str]) -> str | None:
        if self.target is not None:
            return self.target
        usable = [name for name in names if name not in self.ignore]
        named = [name for name in usable if name.casefold() in TARGET_NAMES]
        if self.target_by_name and len(named) == 1:
            return named[0]
        return usable[-1] if usable else None

    def wants_labels(self, name: str) -> bool:
        """Whether a text column is nominal, however many values it has."""
        return name in self.keep or (name in self.like and self.like[name].kind == "nominal")

    def wants_values(self, name: str) -> bool:
        """Whether a column of row names is read like any other."""
        is_used = name in self.like and self.like[name].kind != "string"
        return is_used or name in self.keep or name == self.target


def _several(names: Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names


class Reader:
    """An open file. Its last column, or LIBSVM's label, is the target."""

    format: str
    name: str
    attributes: Sequence[Attribute]
    target: Attribute
    # Columns at the left of the blocks just read that the file turned out not to have.
    spare_columns = 0
    # As in `Dataset`.
    notes: tuple[str, ...] = ()
    row_names: tuple[str, ...] = ()
    notation = Notation()

    def blocks(self) -> Iterator[Block]:
        """One pass over the rows. `attributes` is final once a pass has ended."""
        raise NotImplementedError

    def row_lines(self) -> Iterator[int]:
        """The line of each row, if the file is text. For messages, so it need not be quick."""
        return iter(())

    def find_columns(self) -> None:
        """Make `attributes` final now, reading through the file if it has no header."""

    def mapped(self, dtype: np.dtype | None) -> Dataset | None:
        """The whole dataset, if it can be had in that type without reading the rows."""
        return None


def columns_of_kind(attributes: Sequence[Attribute], *kinds: str) -> list[int]:
    """The positions of the nominal, string or date attributes."""
    if isinstance(attributes, Numbered):
        return []
    return [at for at, attribute in enumerate(attributes) if attribute.kind in kinds]


def csr_view(
    values: np.ndarray, indices: np.ndarray, starts: np.ndarray, width: int
) -> sparse.csr_array:
    """A CSR array over these very arrays, which SciPy's constructor might copy."""
    matrix = sparse.csr_array((len(starts) - 1, width))
    matrix.data, matrix.indices, matrix.indptr = values[: starts[-1]], indices[: starts[-1]], starts
    return matrix


def as_sparse(X: np.ndarray | sparse.csr_array) -> sparse.csr_array:
    """CSR that, unlike SciPy's conversion, keeps the sign of a zero."""
    if not isinstance(X, np.ndarray):
        return X
    stored = (X != 0) | np.signbit(X)
    index_type = np.int32 if X.size < 1 << 31 else np.int64
    starts = np.concatenate([[0], stored.sum(axis=1).cumsum()]).astype(index_type)
    return csr_view(X[stored], stored.nonzero()[1].astype(index_type), starts, X.shape[1])


def drop_zeros(X: sparse.csr_array) -> None:
    """Remove the stored zeros of float64 rows. Seen as bits, a negative zero is none, and stays."""
    X.data = X.data.view(np.int64)
    X.eliminate_zeros()
    X.data = X.data.view(np.float64)


def as_dense(X: np.ndarray | sparse.csr_array) -> np.ndarray:
    """An array that, unlike SciPy's conversion, keeps the sign of a zero."""
    if isinstance(X, np.ndarray):
        return X
    dense = np.zeros(X.shape, X.dtype)
    dense[np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), X.indices] = X.data
    return dense


def dense_blocks(block: Block) -> Iterator[Block]:
    """A block's rows as dense blocks of bounded size."""
    step = max(1, BLOCK_CELLS // (block.X.shape[1] + 1))
    for start in range(0, len(block.y), step):
        part = block.rows(start, start + step)
        yield replace(part, X=as_dense(part.X))
