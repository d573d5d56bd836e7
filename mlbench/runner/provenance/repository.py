"""The user's git repository, which is only ever read."""

import tempfile
from pathlib import Path

from mlbench.errors import InputError
from mlbench.runner.provenance import git
from mlbench.runner.provenance.filtered_files import restore_filtered

_SUBMODULE_MODE = "160000 "


def find_root(folder: Path) -> Path:
    found = git.run(folder, "rev-parse", "--show-toplevel")
    if found.returncode:
        raise InputError(f"run this inside a git repository: {git.line(found.stderr)}")
    return Path(git.line(found.stdout)).resolve()


def resolve_commit(root: Path, ref: str, option: str = "--against") -> str:
    if commit := _find_commit(root, ref):
        return commit
    advice = "In a shallow clone, fetch it first."
    raise InputError(f"{option} {ref!r} is no commit of this repository. {advice}")


def _find_commit(root: Path, ref: str) -> str:
    query = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
    found = git.run(root, *query)
    return "" if found.returncode else git.line(found.stdout)


def export(root: Path, commit: str, folder: Path) -> dict[Path, str]:
    """Copy out `commit` and its submodules. Returns the places in `root` left out, and why.

    `git archive` would leave out the submodules, and also whatever is marked export-ignore.
    """
    folder.mkdir(exist_ok=True)
    options = "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"
    steps = ("read-tree", commit), ("checkout-index", "--all", f"--prefix={folder}/")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        index = f"{scratch}/index"
        for step in steps:
            if (done := git.run(root, *options, *step, GIT_INDEX_FILE=index)).returncode:
                raise InputError(f"cannot copy out {commit:.10}: {git.line(done.stderr)}")
        missing = restore_filtered(root, commit, folder, index)
        submodules = _submodules(root, GIT_INDEX_FILE=index)
    for name, pinned in submodules.items():
        missing |= _export_submodule(root / name, pinned, folder / name)
    return missing


def _export_submodule(place: Path, pinned: str, folder: Path) -> dict[Path, str]:
    if not (place / ".git").exists():
        if _is_empty(place):  # so both sides are without it
            return {}
        return {place: "it is no longer a submodule in the working tree"}
    if not _find_commit(place, pinned):
        advice = f"Run `git fetch origin {pinned}` in it, or clone with full history"
        return {
            place: f"the submodule has not fetched that commit, as in a shallow clone. {advice}"
        }
    return export(place, pinned, folder)


def empty_submodules(root: Path) -> list[str]:
    return [name for name in _submodules(root) if _is_empty(root / name)]


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not any(folder.iterdir())


def _submodules(root: Path, **variables: str) -> dict[str, str]:
    """The commit that the index pins each one to."""
    entries = git.listed(root, "ls-files", "--stage", **variables)
    pins = (entry.split("\t", 1) for entry in entries if entry.startswith(_SUBMODULE_MODE))
    return {name: description.split()[1] for description, name in pins}


def ignored(root: Path) -> list[Path]:
    """What git ignores. A folder that is ignored whole is one entry."""
    entries = _status(root, "--ignored=matching", "-unormal")
    return [root / entry[3:] for entry in entries if entry.startswith("!! ")]


def is_tracked(root: Path, file: Path) -> bool:
    return bool(git.listed(root, "ls-files", "--", f":(literal){file.resolve()}"))


def is_bisecting(root: Path) -> bool:
    marker = git.line(git.run(root, "rev-parse", "--git-path", "BISECT_START").stdout)
    return (root / marker).is_file()


def is_dirty(root: Path) -> bool:
    inner = (root / name for name in _submodules(root) if (root / name / ".git").exists())
    return bool(_status(root, "-uno")) or any(map(is_dirty, inner))


def _status(root: Path, *options: str) -> list[str]:
    # Looking inside a submodule would run that one's own filters.
    return git.listed(root, "status", "--porcelain", "--ignore-submodules=dirty", *options)
