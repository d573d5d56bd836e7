"""Write a file so that readers see the old one or the whole new one, never a part."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mlbench.errors import InputError


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` if the block ends without an error.

    A file that is replaced keeps its permissions, and a link keeps pointing at it. Any `OSError`,
    such as a full disk, becomes an `InputError`.
    """
    final = Path(os.path.realpath(path))
    draft = final.parent / f".mlbench-{secrets.token_hex(8)}.tmp"
    try:
        if final.exists() and not final.is_file():
            raise InputError("is not an ordinary file. Give the name of a file to write.", path)
        with open(draft, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, final)
    except OSError as error:
        cause = error.strerror or str(error)
        if not os.path.isdir(final.parent):
            cause = f"there is no folder {str(Path(path).parent)!r}"
        raise InputError(f"cannot be written: {cause}. Nothing was changed.", path) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    _sync_folder(final.parent)


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut, where the file system allows it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
