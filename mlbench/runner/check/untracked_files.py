"""Give a commit's copy what no commit holds: generated modules, and data kept out of git."""

import itertools
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from mlbench.runner.provenance import repository
from mlbench.runner.provenance.code import CODE_ENDINGS

_BUILT_ENDINGS = {".so", ".dylib", ".jar", ".class"}


def link_untracked(root: Path, tree: Path, named: Iterable[Path]) -> list[Path]:
    """Link into `tree` what git ignores, and the `named` data. Returns the copied modules."""
    data = [file.resolve() for file in named if file.suffix not in CODE_ENDINGS]
    modules = []
    for source in [*repository.ignored(root), *data]:
        target = tree / source.relative_to(root) if source.is_relative_to(root) else None
        if target is None or not _is_free(target, tree):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".py" and source.is_file():
            modules.append(source.relative_to(root))
            shutil.copyfile(source, target)
        elif not _holds_a_program(source):
            target.symlink_to(source)
    return modules


def _holds_a_program(place: Path) -> bool:
    """What was built from the working tree would hide a change to its sources."""
    return any(
        file.suffix in _BUILT_ENDINGS or (file.is_file() and os.access(file, os.X_OK))
        for file in itertools.chain([place], place.rglob("*"))
    )


def _is_free(target: Path, tree: Path) -> bool:
    """Not where the commit has something, nor behind a link, which may lead into the checkout."""
    existing = next(one for one in (target, *target.parents) if one.is_symlink() or one.exists())
    return existing != target and existing.is_dir() and existing.resolve().is_relative_to(tree)
