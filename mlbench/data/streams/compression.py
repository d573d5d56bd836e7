"""gzip, bzip2 and xz streams, and the one file in a ZIP archive."""

import bz2
import contextlib
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from mlbench.errors import InputError
from mlbench.wording import listed

SUFFIXES = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz"}
MAGIC_BYTES = 10
DAMAGE = (gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
ZIP_MAGIC = b"PK\3\4"
_XZ_MEMORY_BYTES = 1 << 30


def compression_of(start: bytes) -> str | None:
    if start.startswith(b"\x1f\x8b"):
        return "gzip"
    if start.startswith(b"BZh") and start[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return "bzip2"
    return "xz" if start.startswith(b"\xfd7zXZ\0") else None


def decompressing(raw: Any, compression: str) -> Any:
    """A stream that raises `EOFError` if `raw` is cut off, and one of `DAMAGE` if it is corrupt."""
    if compression == "gzip":
        return gzip.GzipFile(fileobj=raw, mode="rb")
    if compression == "bzip2":
        return _Members(raw, bz2.BZ2Decompressor)
    return _Members(raw, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ, _XZ_MEMORY_BYTES))


def zip_member(file: Any, name: str) -> Any:
    """The one file in a ZIP archive, open. None for `.mlb`, whose own reader judges it."""
    is_named_mlb = name.lower().endswith(".mlb")
    try:
        archive = zipfile.ZipFile(file)
        # Folders, and the hidden files that macOS adds, are no data.
        names = [
            member.filename
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if "header.json" in names or (is_named_mlb and len(names) != 1):
            return None
        if len(names) == 1:
            return archive.open(archive.getinfo(names[0]))
    except (*DAMAGE, ValueError, IndexError, RuntimeError, OverflowError, OSError) as error:
        if is_named_mlb:
            return None
        if "is encrypted" in str(error):
            raise InputError("is a ZIP archive with a password. Unpack it.", name) from None
        message = f"is a ZIP archive that is cut off or damaged ({error!s:.100})."
        raise InputError(message, name) from None
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError("is a spreadsheet or another Office document. Save it as CSV.", name)
    holds = f"of several files: {listed(names)}. Unpack it, and name one" if names else "of no file"
    raise InputError(f"is a ZIP archive {holds}.", name)


def compressing(file: Any, compression: str | None) -> Any:
    """A context that gives a stream, and ends by finishing its data but leaving `file` open."""
    if compression is None:
        return contextlib.nullcontext(file)
    if compression == "gzip":
        return gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)
    return bz2.BZ2File(file, "wb") if compression == "bzip2" else lzma.LZMAFile(file, "wb")


class _Members(io.RawIOBase):
    """Streams laid end to end, as parallel compressors write them.

    `bz2.open` and `lzma.open` take a damaged later stream for the end of the file, and lose rows.
    """

    def __init__(self, raw: Any, new_decoder: Callable[[], Any]) -> None:
        self._raw, self._new_decoder, self._decoder = raw, new_decoder, new_decoder()

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._decoder.eof:
                packed = self._decoder.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._raw.read(1 << 16)):
                        return 0
                self._decoder = self._new_decoder()
            elif self._decoder.needs_input and not (packed := self._raw.read(1 << 16)):
                raise EOFError
            try:
                plain = self._decoder.decompress(packed, len(buffer))
            except OSError as error:  # how bz2 reports damage
                raise zlib.error(error) from None
            if plain:
                buffer[: len(plain)] = plain
                return len(plain)
