"""An array that grows at its end, without ever holding two copies of itself."""

import contextlib
import mmap
import sys
from typing import Any

import numpy as np

_PRIVATE: dict[str, Any] = {} if sys.platform == "win32" else {"flags": mmap.MAP_PRIVATE}
_HUGE_PAGE_BYTES = 2 << 20


class GrowingArray:
    """Backed by an anonymous mapping, whose pages cost nothing until they are written."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.size = 0
        self._memory = mmap.mmap(-1, 1 << 16, **_PRIVATE)

    def extend(self, values: np.ndarray) -> None:
        """Append `values`, flattened and converted."""
        start, stop = (
            self.size * self.dtype.itemsize,
            (self.size + values.size) * self.dtype.itemsize,
        )
        if stop > len(self._memory):
            self._resize(stop + stop // 4)
        room = np.frombuffer(self._memory, self.dtype, values.size, start)
        np.copyto(room.reshape(values.shape), values, casting="unsafe")
        self.size += values.size

    def finish(self) -> np.ndarray:
        """The array. Nothing can be appended afterwards."""
        if len(self._memory) <= _HUGE_PAGE_BYTES:
            return np.frombuffer(self._memory, self.dtype, self.size).copy()
        if sys.platform == "linux":
            self._memory.resize(self.size * self.dtype.itemsize)
        return np.frombuffer(self._memory, self.dtype, self.size)

    def _resize(self, size: int) -> None:
        if size > _HUGE_PAGE_BYTES:
            size += -size % _HUGE_PAGE_BYTES
        try:
            if sys.platform == "linux":
                self._memory.resize(size)  # moves page tables, not data
                if size >= 8 * _HUGE_PAGE_BYTES:
                    with contextlib.suppress(OSError):
                        self._memory.madvise(mmap.MADV_HUGEPAGE)
            else:
                larger = mmap.mmap(-1, 2 * size, **_PRIVATE)
                larger.write(memoryview(self._memory)[: self.size * self.dtype.itemsize])
                self._memory = larger
        except OSError as error:
            raise MemoryError(f"no room for {size:,} bytes") from error
