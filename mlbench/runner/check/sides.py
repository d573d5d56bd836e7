"""The sides that are timed: where each one's workers import from, and proof that they did."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mlbench.data.prepared import PreparedData
from mlbench.experiment.planning.case import Case
from mlbench.runner.executors.launch import CODE_PATH, ForkServer, Launcher
from mlbench.runner.protocol import Reply
from mlbench.runner.provenance.code import imports_at, is_installed, locate, modules_named

_WORKER = Path("mlbench/runner/worker.py")
# The workers of commits that have this file read loose arrays, not `.mlb` files.
_ARRAY_READER = Path("mlbench/experiment/material.py")


def modules_of(case: Case) -> set[str]:
    return {*modules_named(case), *(["mlbench"] if case.library == "mlbench" else [])}


def find_homes(root: Path, modules: set[str], import_paths: list[str]) -> dict[str, Path]:
    """The import folder, from `root`, of each module that the repository holds.

    That covers `modules` and what those in the repository import. The repository's copy wins over
    an installed one, which would be the same on both sides.
    """
    homes, pending, seen = {}, sorted(modules), set(sys.stdlib_module_names)
    while pending:
        if (module := pending.pop()) in seen:
            continue
        seen.add(module)
        if folder := _home_of(module, root, import_paths):
            homes[module] = folder.relative_to(root)
            if module != "mlbench":  # it imports nothing else of its repository
                pending += sorted(imports_at(folder / module) | imports_at(folder / f"{module}.py"))
    return homes


def _home_of(module: str, root: Path, import_paths: list[str]) -> Path | None:
    found = [place.resolve().parent for place in locate(module)]
    files = f"{module}.py", f"{module}/__init__.py"
    for folder in [*found, *map(Path, import_paths), root, root / "src"]:
        is_there = folder in found or any((folder / file).is_file() for file in files)
        if is_there and _is_in(folder, root):
            return folder
    return None


def _is_in(path: Path, root: Path) -> bool:
    """A virtual environment inside the checkout is no part of its code."""
    return path.is_relative_to(root) and not is_installed(path.relative_to(root))


@dataclass
class Side:
    """`tree` is this side's copy of the repository at `root`.

    `missing` is what the copy lacks of its commit, and why. `lent` are the modules that git
    ignores, which it has from the working tree.
    """

    name: str
    tree: Path
    root: Path
    homes: dict[str, Path]
    scratch: Path
    hashes: dict[tuple[str, ...], str] = field(default_factory=dict)
    places: set[str] = field(default_factory=set)
    missing: dict[Path, str] = field(default_factory=dict)
    lent: list[Path] = field(default_factory=list)

    @property
    def lacks_worker(self) -> bool:
        home = self.homes.get("mlbench")
        return home is not None and not (self.tree / home / _WORKER).is_file()

    def describe_lack(self, place: Path) -> str:
        return f"lacks {place.relative_to(self.root)}: {self.missing[place]}"

    def moved(self, folder: Path) -> Path:
        folder = folder.resolve()
        return self.tree / folder.relative_to(self.root) if _is_in(folder, self.root) else folder

    def receive_data(self, folder: Path) -> None:
        """Into a folder of its own, since it leaves its warm states beside the data."""
        (own := self.scratch / folder.name).mkdir(parents=True)
        for file in folder.iterdir():
            (own / file.name).symlink_to(file)
        if "mlbench" in self.homes and (self.tree / self.homes["mlbench"] / _ARRAY_READER).exists():
            layout, arrays = PreparedData.load(folder).content()
            (own / "layout.json").write_text(layout)
            for name, array in arrays.items():
                np.save(own / f"{name}.npy", array)

    def launcher(self, servers: dict[int, ForkServer], import_paths: list[str]) -> Launcher:
        # An editable install has put folders of the checkout on the path.
        editable = [Path(one) for one in sys.path if one and one not in import_paths]
        search = [
            *(self.tree / home for home in self.homes.values()),
            *(self.moved(one) for one in editable if _is_in(one.resolve(), self.root)),
            *([] if is_installed(CODE_PATH) else [CODE_PATH]),
        ]
        # Python's and numba's caches can miss an edit, and would be written into the checkout.
        variables = {
            "PYTHONPYCACHEPREFIX": str(self.scratch.parent / "bytecode"),  # by each source's path
            "PYTHONDONTWRITEBYTECODE": "",  # or that folder would stay empty
            "NUMBA_CACHE_DIR": str(self.scratch / "numba"),
        }
        folder = self.moved(Path.cwd())  # so that a relative path names this side's file
        folder.mkdir(parents=True, exist_ok=True)
        return Launcher(list(dict.fromkeys(search)), variables, servers, folder)

    def objection(self, case: Case, reply: Reply) -> str | None:
        """Record what a worker imported, and say if it was not this side's code."""
        if reply.library is None:
            return None
        imported = reply.imported or {"mlbench": reply.library.code_path}
        for module, place in imported.items():
            is_ours = _is_in(Path(place), self.tree)
            if is_ours:
                self.places.add(Path(place).relative_to(self.tree).as_posix())
            elif module in self.homes or _is_in(Path(place), self.root):
                return f"{self.name} imported {module} from {place}, which is not its own copy"
        digest = reply.library.code_hash
        if self.hashes.setdefault(modules_named(case), digest) != digest:
            return f"the code of {self.name} was edited during the check"
        return None

    def describe(self) -> str:
        if not self.hashes:
            return f"{self.name} finished no case"
        hashes = ", ".join(sorted({one[:12] for one in self.hashes.values() if one}))
        places = ", ".join(sorted(self.places)) or "nothing"
        return f"{self.name} ran {places} (code hash {hashes or 'unknown'})"
