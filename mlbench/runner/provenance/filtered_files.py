"""The content of files that git stores through a filter, such as LFS, without running the filter.

It is taken from wherever it already lies: LFS's store, or an unchanged file of the working tree.
"""

import re
import shutil
from pathlib import Path

from mlbench.runner.provenance import git
from mlbench.runner.provenance.code import hash_file

_LFS_POINTER = re.compile(rb"version \S+\noid sha256:([0-9a-f]{64})\nsize \d+\n")
_LONGEST_POINTER = 1024
_PATHS_A_CALL = 500


def restore_filtered(root: Path, commit: str, tree: Path, index: str) -> dict[Path, str]:
    """`tree` and `index` hold `commit` as it is stored. Returns the files left so, and why."""
    if not (filtered := _filtered_files(root, index)):
        return {}
    changed = set(git.listed(root, "diff-index", "--name-only", "--ignore-submodules", commit))
    store, missing = _lfs_store(root), {}
    for name, filter_name in filtered.items():
        if (tree / name).is_symlink() or not (tree / name).is_file():
            continue
        if digest := _lfs_digest(tree / name):
            copies = store / digest[:2] / digest[2:4] / digest, root / name
            source = next(
                (one for one in copies if one.is_file() and hash_file(one) == digest), None
            )
            why = f"LFS has not fetched it. Run `git lfs fetch origin {commit}`"
        else:
            source = None if name in changed or not (root / name).is_file() else root / name
            why = f"it has changed, and the filter {filter_name!r} that would restore it is not run"
        if source:
            shutil.copyfile(source, tree / name)
        elif not digest or _lfs_digest(root / name) != digest:  # or both sides have the pointer
            missing[root / name] = why
    return missing


def _filtered_files(root: Path, index: str) -> dict[str, str]:
    """The filter of each file that a checkout would pass through one."""
    filters = git.filters(root, "smudge|process")
    found: dict[str, str] = {}
    names = git.listed(root, "ls-files", GIT_INDEX_FILE=index) if filters else []
    for at in range(0, len(names), _PATHS_A_CALL):
        query = "--cached", "filter", "--", *names[at : at + _PATHS_A_CALL]
        words = git.listed(root, "check-attr", *query, GIT_INDEX_FILE=index)
        found |= {name: value for name, value in zip(words[::3], words[2::3]) if value in filters}
    return found


def _lfs_store(root: Path) -> Path:
    git_folder = git.line(git.run(root, "rev-parse", "--git-common-dir").stdout)
    storage = git.line(git.run(root, "config", "lfs.storage").stdout)
    return root / git_folder / (storage or "lfs") / "objects"


def _lfs_digest(file: Path) -> str | None:
    """The hash of the content that `file` stands for, if it is a pointer."""
    is_small = file.is_file() and file.stat().st_size <= _LONGEST_POINTER
    found = _LFS_POINTER.fullmatch(file.read_bytes()) if is_small else None
    return found[1].decode() if found else None
