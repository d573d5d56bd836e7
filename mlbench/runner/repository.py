"""The user's git repository, which is only ever read."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from mlbench.errors import InputError


def _git(folder: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    # A hook is given these. With GIT_DIR alone, git takes any folder for the top of the tree.
    unwanted = {"GIT_INDEX_FILE", *([] if "GIT_WORK_TREE" in os.environ else ["GIT_DIR"])}
    inherited = {name: value for name, value in os.environ.items() if name not in unwanted}
    try:
        return subprocess.run(command, capture_output=True, env=inherited | variables)
    except OSError as error:
        raise InputError(f"`mlbench check` needs git, and cannot run it: {error}.") from error


def _line(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def find_root(folder: Path) -> Path:
    found = _git(folder, "rev-parse", "--show-toplevel")
    if found.returncode:
        raise InputError(f"run `mlbench check` inside a git repository: {_line(found.stderr)}")
    return Path(_line(found.stdout)).resolve()


def resolve_commit(root: Path, ref: str) -> str:
    found = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found.returncode:
        advice = "In a shallow clone, fetch it first."
        raise InputError(f"--against {ref!r} is no commit of this repository. {advice}")
    return _line(found.stdout)


def export(root: Path, commit: str, folder: Path) -> None:
    """With the submodules that have been fetched. `git archive` would leave those out, and also
    whatever is marked export-ignore."""
    folder.mkdir(exist_ok=True)
    options = "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"
    steps = ("read-tree", commit), ("checkout-index", "--all", f"--prefix={folder}/")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for step in steps:
            if (done := _git(root, *options, *step, GIT_INDEX_FILE=f"{scratch}/index")).returncode:
                raise InputError(f"cannot copy out {commit:.10}: {_line(done.stderr)}")
    for entry in _listed(root, "ls-tree", "-r", commit):
        description, name = entry.split("\t", 1)
        _, kind, pinned = description.split()
        if kind == "commit" and (root / name / ".git").exists():
            with contextlib.suppress(InputError):
                export(root / name, pinned, folder / name)


def ignored(root: Path) -> list[Path]:
    """What git ignores. A folder that is ignored whole is one entry."""
    entries = _listed(root, "status", "--porcelain", "--ignored=matching", "-unormal")
    return [root / entry[3:] for entry in entries if entry.startswith("!! ")]


def _listed(root: Path, command: str, *arguments: str) -> list[str]:
    return os.fsdecode(_git(root, command, "-z", *arguments).stdout).split("\0")[:-1]
