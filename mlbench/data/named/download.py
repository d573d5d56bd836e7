"""Fetch a named dataset's files once, checking each against its SHA-256."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs

from mlbench.data.streams.atomic import atomic_write
from mlbench.errors import InputError

_TIMEOUT_SECONDS = 15


def data_home() -> Path:
    home = os.environ.get("MLBENCH_DATA_HOME") or platformdirs.user_cache_dir("mlbench")
    return Path(home).expanduser()


def fetch(name: str, checksums: Mapping[str, str], mirrors: Sequence[str]) -> Path:
    """The folder that holds all the files, after downloading any that are absent or damaged."""
    folder = data_home() / name
    wanted = [file for file, digest in checksums.items() if not _matches(folder / file, digest)]
    working, failures = list(mirrors), []
    while wanted and working:
        try:
            _download(working[0] + wanted[0], folder / wanted[0], checksums[wanted[0]])
            wanted.pop(0)
        except _MirrorError as error:
            failures.append(f"  {working.pop(0)} ({error})")
    if wanted:
        files = [
            f"  {file}" + (" (the copy there is damaged)" if os.path.exists(folder / file) else "")
            for file in wanted
        ]
        advice = f"Put these files, still compressed, in {folder}, or set MLBENCH_DATA_HOME:"
        raise InputError("\n".join([f"cannot download {name} from", *failures, advice, *files]))
    return folder


class _MirrorError(Exception):
    """One mirror failed; another may work."""


def _matches(path: Path, digest: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == digest
    except OSError:
        return False


def _download(url: str, path: Path, digest: str) -> None:
    import pooch
    from requests import HTTPError, RequestException

    from mlbench.data.streams.progress import DownloadBar

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        advice = "Set MLBENCH_DATA_HOME to a folder that you can write to."
        raise InputError(f"cannot be made: {error.strerror}. {advice}", path.parent) from None
    with atomic_write(path) as file, DownloadBar(path.name) as bar:
        downloader = pooch.HTTPDownloader(bar, chunk_size=1 << 16, timeout=_TIMEOUT_SECONDS)
        try:
            downloader(url, file, None)
        except HTTPError as error:
            raise _MirrorError(f"HTTP {getattr(error.response, 'status_code', 'error')}") from None
        except RequestException:
            raise _MirrorError("no connection") from None
        file.flush()
        if not _matches(Path(file.name), digest):
            raise _MirrorError(f"{path.name} has the wrong checksum")
