"""Fetch a named dataset's files once, checking each against its SHA-256."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs
import pooch

from mlbench.data.streams.progress import DownloadBar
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
        if cause := _download(working[0] + wanted[0], folder / wanted[0], checksums[wanted[0]]):
            failures.append(f"  {working.pop(0)} ({cause})")
        else:
            wanted.pop(0)
    if wanted:
        files = [
            f"  {file}" + (" (the copy there is damaged)" if os.path.exists(folder / file) else "")
            for file in wanted
        ]
        advice = f"Put these files, still compressed, in {folder}, or set MLBENCH_DATA_HOME:"
        raise InputError("\n".join([f"cannot download {name} from", *failures, advice, *files]))
    return folder


def _matches(path: Path, digest: str) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and pooch.file_hash(str(path)) == digest


def _download(url: str, path: Path, digest: str) -> str | None:
    """None once the file is in place, or else why this mirror failed."""
    from requests import HTTPError, RequestException

    def downloader(url: str, draft: str, _: object) -> None:
        os.unlink(draft)  # pooch's draft is private, and the folder may be shared with other users
        with DownloadBar(path.name) as bar:
            pooch.HTTPDownloader(bar, 1 << 16, timeout=_TIMEOUT_SECONDS)(url, draft, None)

    log = pooch.get_logger()
    was_disabled, log.disabled = log.disabled, True
    try:
        pooch.retrieve(url, f"sha256:{digest}", path.name, path.parent, downloader=downloader)
    except HTTPError as error:
        return f"HTTP {getattr(error.response, 'status_code', 'error')}"
    except RequestException:
        return "no connection"
    except ValueError:
        return f"{path.name} has the wrong checksum"
    except OSError as error:
        cause = getattr(error.__cause__ or error, "strerror", error)
        if os.path.isdir(path.parent):
            raise InputError(f"cannot be written: {cause}. Nothing was changed.", path) from None
        advice = "Set MLBENCH_DATA_HOME to a folder that you can write to."
        raise InputError(f"cannot be made: {cause}. {advice}", path.parent) from None
    finally:
        log.disabled = was_disabled
    return None
