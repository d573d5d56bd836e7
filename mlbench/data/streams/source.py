"""The bytes of a file or of standard input, decompressed on the way."""

import contextlib
import io
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from mlbench.data.streams import compression
from mlbench.errors import InputError

OnProgress = Callable[[int, int | None], None]
_HEAD_BYTES = 1 << 18


def plain_name(path: str | os.PathLike[str]) -> Path:
    """A file's name without its folder or a suffix such as `.gz`."""
    name = Path(Path(path).name)
    return Path(name.stem) if name.suffix.lower() in compression.SUFFIXES else name


class _Replayed(io.RawIOBase):
    """A stream whose first bytes were taken already, to see what it holds."""

    def __init__(self, taken: bytes, stream: Any, on_read: Callable[[int], None]) -> None:
        self._taken, self._stream, self._on_read = memoryview(taken), stream, on_read

    def readinto(self, buffer: Any) -> int:
        if count := min(len(self._taken), len(buffer)):
            buffer[:count], self._taken = self._taken[:count], self._taken[count:]
        else:
            count = self._stream.readinto(buffer)
        self._on_read(count)
        return count


class Source:
    """An open input. `head` is the start of its content; `position` and `size` count stored bytes.
    `plain_name` is the name of the file inside any compression.

    A pipe can be read once only, unless `allow_rereading` is called first.
    """

    def __init__(self, path: str | os.PathLike[str], on_progress: OnProgress | None = None) -> None:
        piped = path == "-"
        self.name = "<stdin>" if piped else os.fspath(path)
        self._on_progress = on_progress
        self._files = contextlib.ExitStack()
        self.size: int | None = None
        self.plain_name = plain_name(self.name)
        with contextlib.ExitStack() as on_failure, self._reading():
            on_failure.callback(self.close)
            if piped:
                self._file: BinaryIO = sys.stdin.buffer
            else:
                self._file = self._files.enter_context(open(os.path.expanduser(path), "rb"))
                status = os.fstat(self._file.fileno())
                self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
            self._start()
            on_failure.pop_all()

    def close(self) -> None:
        self._files.close()

    def begin_pass(self) -> None:
        if self._touched:
            with self._reading():
                self._file.seek(0)
                self._start()

    def fill(self, buffer: memoryview) -> int:
        """Read until `buffer` is full or the content ends, and return how much was read."""
        self._touched = True
        filled = 0
        with self._reading():
            while filled < len(buffer) and (count := self._content.readinto(buffer[filled:])):
                filled += count
        return filled

    def allow_rereading(self) -> None:
        if self.size is None:
            self._spool()

    def plain_file(self) -> BinaryIO:
        """The content as an uncompressed file on disk, for formats that need to seek."""
        if self.size is None or self.compression:
            self._spool()
        self._touched = True
        return self._file

    def report(self, fraction: float) -> None:
        """Show the progress of a reader that uses `plain_file`."""
        self._advance(int(fraction * (self.size or 0)) - self.position)

    def _start(self) -> None:
        self.position = self.content_bytes = 0
        magic = self._file.read(compression.MAGIC_BYTES)
        self.compression = compression.compression_of(magic)
        self._content: Any = _Replayed(magic, self._file, self._advance)
        if self.compression:
            self._content = compression.decompressing(self._content, self.compression)
        elif magic.startswith(compression.ZIP_MAGIC):
            if self.size is None:  # its list of files is at its end
                return self._spool()
            self._unzip(len(magic))
        head = memoryview(bytearray(_HEAD_BYTES))
        self.head = bytes(head[: self.fill(head)])
        self._content = _Replayed(self.head, self._content, self._count_content)
        self._touched = False

    def _unzip(self, position: int) -> None:
        if (member := compression.zip_member(self._file, self.name)) is None:
            self._file.seek(position)
            return
        self.compression, self.plain_name = "zip", Path(PurePosixPath(member.name).name)
        file = self._file
        self._content = _Replayed(b"", member, lambda _: self._advance(file.tell() - self.position))

    def _advance(self, count: int) -> None:
        self.position += count
        if self._on_progress:
            self._on_progress(self.position, self.size)

    def _count_content(self, count: int) -> None:
        self.content_bytes += count

    def _spool(self) -> None:
        buffer = memoryview(bytearray(1 << 20))
        try:
            copy = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            while count := self.fill(buffer):
                copy.write(buffer[:count])
            self._file, self.size = copy, copy.tell()
            copy.seek(0)
        except OSError as error:
            advice = "Set TMPDIR to a folder with room."
            message = f"cannot be copied to a temporary file: {error.strerror}. {advice}"
            raise InputError(message, self.name) from None
        self._start()

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            message = f"the {self.compression} data is cut off (truncated). Fetch the file again."
            raise InputError(message, self.name) from None
        except compression.DAMAGE as error:
            message = f"the {self.compression} data is damaged ({error}). Fetch the file again."
            raise InputError(message, self.name) from None
        except FileNotFoundError:
            raise InputError("there is no such file.", self.name) from None
        except IsADirectoryError:
            raise InputError("is a folder. Name a data file in it.", self.name) from None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}.", self.name) from None
