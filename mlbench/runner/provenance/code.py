"""The code that a case runs: where it is, and a hash that changes whenever it does."""

import contextlib
import functools
import hashlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import mlbench
from mlbench.experiment.planning.case import Case
from mlbench.imports import imported_names

_IMPORT_PATH = re.compile(r'"([^\W\d][\w.]*):[\w.]+"')
CODE_ENDINGS = {".py", ".so", ".java"}
UNTIMED = ("mlbench/cli/", "mlbench/report/")
# Their versions speak for them.
_FOUNDATIONS = {"numpy", "scipy", "numba", "llvmlite", "sklearn"}


@dataclass
class Sources:
    """Files by their path within an import folder. `own` are the user's, and not installed."""

    own: dict[str, Path] = field(default_factory=dict)
    installed: dict[str, str] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        return digest_of([_hash_files(self.own), self.installed])


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


def import_paths_in(case: Case) -> set[str]:
    """The modules of its import paths, those of nested algorithms included."""
    text = json.dumps([case.algorithm, case.params, case.grid], default=str, ensure_ascii=False)
    return set(_IMPORT_PATH.findall(text))


def modules_named(case: Case) -> tuple[str, ...]:
    """The top-level ones of those."""
    return tuple(sorted({module.partition(".")[0] for module in import_paths_in(case)}))


def code_hash(modules: Iterable[str]) -> str:
    """Of mlbench, and of `modules` with all that they import."""
    return digest_of([mlbench_hash(), find_sources(modules).digest])


@functools.cache
def mlbench_hash() -> str:
    files = files_at(Path(mlbench.__file__).parent)
    return _hash_files({name: files[name] for name in files if not name.startswith(UNTIMED)})


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def locate(module: str) -> list[Path]:
    """A top-level module's file or folders, found without importing it."""
    try:
        spec = importlib.util.find_spec(module)
    except ImportError, ValueError:
        return []
    if spec is None:
        return []
    files = [spec.origin] if spec.origin and spec.has_location else []
    return [Path(place) for place in spec.submodule_search_locations or files]


def imported_places() -> dict[str, str]:
    """Where this process got each top-level module that is not Python's own.

    A submodule is listed too if it lies outside its package, as a linked one can.
    """
    places = {
        name: found[0].resolve()
        for name in list(sys.modules)
        if "." not in name and name not in sys.stdlib_module_names and name != "__main__"
        if (found := locate(name))
    }
    own = {name for name, place in places.items() if not is_installed(place)}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        file = getattr(module, "__file__", None) if package in own else None
        if isinstance(file, str):
            real = Path(file).resolve()
            if not real.is_relative_to(places[package]):
                places[name] = real
    return {name: str(place) for name, place in places.items()}


def find_sources(modules: Iterable[str]) -> Sources:
    """Follows import statements, and not `sys.modules`, to see those inside functions too."""
    sources, pending = Sources(), list(modules)
    seen = {"mlbench", "__main__", *_FOUNDATIONS, *sys.stdlib_module_names}
    while pending:
        if (module := pending.pop()) in seen:
            continue
        seen.add(module)
        for place in locate(module):
            files = files_at(place)
            if is_installed(place):
                sources.installed[module] = _describe_installed(module, files)
            else:
                sources.own |= files
                pending += _imports_in(files.values())
    return sources


def imports_at(place: Path) -> set[str]:
    """The top-level modules that the import statements of a file or package name."""
    return _imports_in(files_at(place).values())


def _describe_installed(module: str, files: dict[str, Path]) -> str:
    # A version alone would miss a package that was edited and installed again.
    version = ""
    with contextlib.suppress(metadata.PackageNotFoundError):
        version = metadata.version(module)
    text = {name: file for name, file in files.items() if file.suffix == ".py"}
    return f"{version} {_hash_files(text or files)[:12]}".strip()


def files_at(place: Path) -> dict[str, Path]:
    return {
        file.relative_to(place.parent).as_posix(): file
        for file in _walk(place, ())
        if file.suffix in CODE_ENDINGS and file.is_file()
    }


def _walk(place: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Unlike `rglob`, it enters linked folders, as `import` does."""
    if not place.is_dir():
        yield place
    elif (real := place.resolve()) not in above:
        for entry in place.glob("*"):
            yield from _walk(entry, (*above, real))


def hash_file(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _hash_files(files: dict[str, Path]) -> str:
    return digest_of({name: hash_file(file) for name, file in files.items()})


def _imports_in(files: Iterable[Path]) -> set[str]:
    sources = (file.read_bytes() for file in files if file.suffix == ".py")
    return {name.partition(".")[0] for source in sources for name in imported_names(source)}
