"""A branch's first-parent commits, and the files that each one holds."""

from pathlib import Path
from typing import NamedTuple

from mlbench.errors import InputError
from mlbench.results.gate.history import CommitRecord
from mlbench.runner.provenance import git, repository


class Entry(NamedTuple):
    """`name` is that of a file's content in git's store, or of a submodule's commit."""

    mode: str
    name: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


def commits_since(root: Path, ref: str) -> list[CommitRecord]:
    """Oldest first, from `ref` or, if HEAD's line does not pass it, from where the two part."""
    start = repository.resolve_commit(root, ref, "--since")
    query = "rev-list", "--first-parent", "--count", "HEAD", f"^{start}", "--"
    if not (count := int(git.line(git.run(root, *query).stdout) or 0)):
        advice = "Name an earlier one, as in --since HEAD~20."
        raise InputError(f"HEAD has no commits since {ref!r}. {advice}")
    options = "--first-parent", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s"
    lines = git.listed(root, "log", *options, f"--max-count={count + 1}", "HEAD", "--")
    if len(lines) <= count:
        advice = "In a shallow clone, run `git fetch --unshallow`."
        raise InputError(f"HEAD's first parents do not lead back to {ref!r}. {advice}")
    texts = (line.encode(errors="replace").decode().partition(" ") for line in reversed(lines))
    return [CommitRecord(hash=hash, subject=subject) for hash, _, subject in texts]


def files_of(root: Path, commit: str) -> dict[str, Entry]:
    entries = (one.split("\t", 1) for one in git.listed(root, "ls-tree", "-r", commit))
    return {path: Entry(*description.split()[::2]) for description, path in entries}
