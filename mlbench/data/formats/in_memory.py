"""A reader over a dataset that is loaded already."""

from collections.abc import Iterator

from mlbench.data.dataset import Dataset
from mlbench.data.reader import BLOCK_CELLS, Block, Reader


class MemoryReader(Reader):
    """For float64 data without string columns: a named dataset, or a LIBSVM file."""

    def __init__(self, data: Dataset, format: str) -> None:
        self._whole = Block(data.X, data.y, data.weights, data.groups)
        self.format, self.name = format, data.name
        self.attributes, self.target = data.attributes, data.target

    def blocks(self) -> Iterator[Block]:
        rows = len(self._whole.y)
        step = max(1, BLOCK_CELLS * rows // (self._whole.cells.size + rows + 1))
        return (self._whole.rows(start, start + step) for start in range(0, rows, step))
