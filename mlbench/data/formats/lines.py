"""Text in chunks of whole lines, parsed by several threads into buffers that are used again.

Every chunk ends with a line end, so a kernel that stops at one needs no other bounds check.
"""

import codecs
import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from mlbench.data import limits
from mlbench.data.formats.decimals import WORK_BYTES
from mlbench.data.streams.source import Source
from mlbench.errors import InputError
from mlbench.kernels.parallel import thread_count

# Small enough that a chunk and its numbers stay in cache until they are stored.
CHUNK_BYTES = 1 << 19
# One thread reads and stores; it cannot keep more parsers than this busy.
_MOST_THREADS = 6
NOT_UTF8 = "this line is not UTF-8 text. Save the file with the UTF-8 encoding."


class LineError(Exception):
    """A fault in a chunk, `offset` lines after its first."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = int(offset)


@contextlib.contextmanager
def locating(source: Source, lines: Lines | None = None) -> Iterator[None]:
    """Give a `LineError` its file and line. Without `lines`, its offset is the line itself."""
    try:
        yield
    except LineError as error:
        line = error.offset + (lines.number if lines else 0)
        raise InputError(str(error), source.name, line) from None


class ChunkBuffers:
    """The buffers for one chunk. `work` is for the number parser."""

    def __init__(self) -> None:
        self.text, self.work = bytearray(), np.empty(WORK_BYTES, np.uint8)
        self._arrays: dict[str, np.ndarray] = {}

    def array(self, name: str, size: int, dtype: Any) -> np.ndarray:
        """At least `size` items. Sizes are worst cases, and pages never touched cost nothing."""
        if name not in self._arrays or len(self._arrays[name]) < size:
            self._arrays[name] = np.empty(size + size // 8, dtype)
        return self._arrays[name]


class Lines:
    """One pass over a source. `number` is the first line that has not been parsed."""

    def __init__(self, source: Source) -> None:
        source.begin_pass()
        self.source = source
        self.number = 1
        self.exhausted = False
        self._chunk_bytes = CHUNK_BYTES
        self._rest = b""
        if source.head.startswith(codecs.BOM_UTF8):
            source.fill(memoryview(bytearray(codecs.BOM_UTF8)))

    def read(self, scratch: ChunkBuffers) -> np.ndarray | None:
        """The next chunk, or None at the end."""
        while self._rest or not self.exhausted:
            kept, longest = len(self._rest), limits.LINE_BYTES + 2
            if kept >= longest:
                raise LineError(f"this line is over the limit of {limits.LINE_BYTES >> 20} MiB.")
            size = min(max(self._chunk_bytes, 2 * kept), longest)
            if len(scratch.text) <= size:
                scratch.text = bytearray(size + 1)
            text = scratch.text
            text[:kept] = self._rest
            end = kept if self.exhausted else kept + self.source.fill(memoryview(text)[kept:size])
            self.exhausted = end < size
            if self.exhausted and end > 0 and text[end - 1] != ord("\n"):
                text[end] = ord("\n")
                end += 1
            # A final CR waits for the next chunk, where it may prove to be half of a CRLF.
            cut = text.rfind(b"\n", 0, end) + 1
            cut = max(cut, text.rfind(b"\r", cut, max(end - 1, 0)) + 1)
            self._rest = bytes(text[cut:end])
            if cut:
                return np.frombuffer(text, np.uint8, cut)
        return None

    def widen(self, factor: int) -> None:
        """Read chunks that many times as large."""
        self._chunk_bytes *= factor

    def unread(self, text: bytes) -> None:
        self._rest = text + self._rest

    def content_lines(self, comment: bytes) -> Iterator[int]:
        """The numbers of the lines still to come that are neither blank nor comments."""
        scratch = ChunkBuffers()
        while (text := self.read(scratch)) is not None:
            for line in text.tobytes().splitlines():
                if line.strip() and not line.lstrip().startswith(comment):
                    yield self.number
                self.number += 1

    def parsed[Parsed](
        self, parse: Callable[[np.ndarray, ChunkBuffers], tuple[Parsed, int]]
    ) -> Iterator[Parsed]:
        """What `parse` makes of each chunk, in order; it also returns the chunk's line count.

        A result may point into its scratch buffers, and is good until the next one is asked for.
        """
        threads = min(thread_count(), _MOST_THREADS)
        spare = [ChunkBuffers() for _ in range(threads + 1 if threads > 1 else 1)]
        pending: deque[tuple[Future[tuple[Parsed, int]], ChunkBuffers]] = deque()
        failure: Exception | None = None
        with ThreadPoolExecutor(threads) as pool, locating(self.source, self):
            # The first chunk stays on this thread, where Ctrl-C can stop a compilation.
            while (text := self.read(spare[-1])) is not None:
                result, count = parse(text, spare[-1])
                self.number += count
                yield result
                if threads > 1:
                    break
            while True:
                try:
                    while spare and not failure and (text := self.read(spare[-1])) is not None:
                        pending.append((pool.submit(parse, text, spare[-1]), spare.pop()))
                except (LineError, InputError) as error:
                    failure = error  # an earlier line's fault comes first
                if not pending:
                    break
                future, scratch = pending.popleft()
                result, count = future.result()
                self.number += count
                yield result
                spare.append(scratch)
            if failure:
                raise failure
