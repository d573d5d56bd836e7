"""Which commits change a case's code, read from git without copying a commit out.

A case's code is the modules that its import statements reach, the other files in their packages,
and any file that a string in those modules or in its parameters may name. Whatever is in doubt
counts, since a needless commit costs a little time and a missed one blames the wrong commit.
"""

import functools
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mlbench.experiment.planning.case import Case, Key
from mlbench.imports import imported_names
from mlbench.results.gate.history import CommitRecord
from mlbench.runner.provenance import git
from mlbench.runner.provenance.code import UNTIMED, import_paths_in
from mlbench.runner.provenance.log import Entry, files_of
from mlbench.runner.provenance.named_files import strings_in, strings_of

_PROSE = (".md", ".rst")
_IMPORTS_BY_NAME = re.compile(rb"importlib|pkgutil|runpy|__import__|sys\.path|\bexec\(")


@dataclass(frozen=True)
class _Module:
    imports: set[str]
    words: set[str]
    imports_by_name: bool


def find_versions(
    root: Path, commits: list[CommitRecord], cases: list[Case], homes: set[Path]
) -> dict[Key, list[int]]:
    """For each row, the first of `commits` and each later one that changes its code.

    `homes` are the folders that modules are imported from, relative to `root`.
    """
    reader, rows = _Reader(root, homes), dict[Key, tuple[frozenset[str], frozenset[str]]]()
    for case in cases:
        modules, words = rows.get(case.row_key, (frozenset[str](), frozenset[str]()))
        modules |= {*import_paths_in(case), *["mlbench"] * (case.library == "mlbench")}
        rows[case.row_key] = modules, words | _words(strings_of([case.params, case.grid]))
    versions = {start: list[int]() for start in rows.values()}
    latest: dict[object, dict[str, Entry]] = {}
    for at, commit in enumerate(commits):
        files = files_of(root, commit.hash)
        for start, changing in versions.items():
            if (code := reader.code(files, *start)) != latest.get(start):
                latest[start] = code
                changing.append(at)
    return {key: versions[start] for key, start in rows.items()}


class _Reader:
    def __init__(self, root: Path, homes: set[Path]) -> None:
        self._homes = {"" if home == Path() else f"{home.as_posix()}/" for home in homes}
        self._read = functools.cache(functools.partial(_read, root))

    def code(
        self, files: dict[str, Entry], modules: frozenset[str], words: frozenset[str]
    ) -> dict[str, Entry]:
        sources, named = self._sources(files, modules, words)
        packages = tuple({*map(self._package_of, sources)})

        def counts(path: str, entry: Entry) -> bool:
            if path in sources or not entry.is_file:  # a link or a submodule may hold anything
                return True
            if path.endswith((".py", *_PROSE)):
                return posixpath.basename(path) in named
            return path.startswith(packages) or not named.isdisjoint(_words([path]))

        return {path: entry for path, entry in files.items() if counts(path, entry)}

    def _sources(
        self, files: dict[str, Entry], modules: frozenset[str], words: frozenset[str]
    ) -> tuple[set[str], set[str]]:
        """The Python files that `modules` reach, and the words in their strings."""
        sources, named, seen, pending = set[str](), {*words}, set[str](), [*modules]
        while pending:
            if (name := pending.pop()) in seen or not name:
                continue
            seen.add(name)
            pending.append(name.rpartition(".")[0])
            if name.partition(".")[0] == "mlbench":
                sources |= self._timed_part_of_mlbench(files) if name == "mlbench" else set()
                continue
            for path, package in self._places(name):
                if path in files:
                    module = self._read(files[path].name, package)
                    if module.imports_by_name:
                        return {path for path in files if not path.endswith(_PROSE)}, named
                    sources.add(path)
                    named |= module.words
                    pending += module.imports
        return sources, named

    def _places(self, module: str) -> Iterable[tuple[str, str]]:
        """The files that may hold it, each with the package of its relative imports."""
        for home in self._homes:
            place = home + module.replace(".", "/")
            yield f"{place}.py", module.rpartition(".")[0]
            yield f"{place}/__init__.py", module

    def _timed_part_of_mlbench(self, files: dict[str, Entry]) -> set[str]:
        """Its worker runs the case, and finds the algorithm by name."""
        ours = tuple(f"{home}mlbench/" for home in self._homes)
        untimed = tuple(home + one for home in self._homes for one in UNTIMED)
        return {path for path in files if path.startswith(ours) and not path.startswith(untimed)}

    def _package_of(self, path: str) -> str:
        home = max((home for home in self._homes if path.startswith(home)), key=len, default="")
        return f"{home}{path.removeprefix(home).partition('/')[0]}/"


def _read(root: Path, blob: str, package: str) -> _Module:
    source = git.blob(root, blob)
    strings = [*strings_in(source)]
    # A string may name a module for a library to import, as in "shop.losses:huber".
    named = {text.partition(":")[0] for text in strings if re.fullmatch(r"\w+[.:][\w.:]+", text)}
    imports = imported_names(source, package) | named
    return _Module(imports, _words(strings), bool(_IMPORTS_BY_NAME.search(source)))


def _words(paths: Iterable[str]) -> set[str]:
    """Their folders, names, stems and endings, of which a program may put a path together."""
    parts = {part for path in paths for part in path.split("/")}
    return {word for part in parts for word in (part, *posixpath.splitext(part))} - {"", ".", ".."}
