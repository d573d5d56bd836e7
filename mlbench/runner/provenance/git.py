"""Run git so that it leaves the user's repository as it was."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from mlbench.errors import InputError


def run(folder: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
    """With every filter off, since one may write to .git or download, as LFS's does."""
    settings = {"core.fsmonitor": "false"}
    for name in filters(folder):
        settings |= {f"filter.{name}.{step}": "" for step in ("clean", "smudge", "process")}
        settings[f"filter.{name}.required"] = "false"
    options = [word for item in settings.items() for word in ("-c", "=".join(item))]
    return _run(folder, [*options, *arguments], variables)


def listed(folder: Path, command: str, *arguments: str, **variables: str) -> list[str]:
    return _entries(run(folder, command, "-z", *arguments, **variables).stdout)


def blob(folder: Path, name: str) -> bytes:
    """A file's content as git stores it, which no filter touches."""
    return _run(folder, ["cat-file", "blob", name], {}).stdout


def line(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def filters(folder: Path, steps: str = "clean|smudge|process") -> set[str]:
    """The names of the filters that are configured for any of `steps`."""
    query = "config", "-z", "--name-only", "--get-regexp", rf"^filter\..+\.({steps})$"
    keys = _entries(_run(folder, query, {}).stdout)
    return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}


def _entries(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _run(
    folder: Path, arguments: Iterable[str], variables: dict[str, str]
) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    # A hook is given these. With GIT_DIR alone, git takes any folder for the top of the tree.
    unwanted = {"GIT_INDEX_FILE", *([] if "GIT_WORK_TREE" in os.environ else ["GIT_DIR"])}
    inherited = {name: value for name, value in os.environ.items() if name not in unwanted}
    try:
        return subprocess.run(command, capture_output=True, env=inherited | variables)
    except OSError as error:
        raise InputError(f"git is needed, and cannot be run: {error}.") from error
