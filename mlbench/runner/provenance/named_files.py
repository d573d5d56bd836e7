"""Files that a case may read besides its data, such as weights or a table of settings."""

import ast
import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from mlbench.experiment.planning.case import Case
from mlbench.runner.provenance.code import find_sources, modules_named


class NamedFiles:
    """Each string in a case's parameters and in the user's code is tried as a path.

    It may start from one of `folders`, or from the folder of the source that holds it.
    """

    def __init__(self, folders: list[str]) -> None:
        self._folders = list(map(Path, folders))
        self._in_sources: dict[tuple[str, ...], set[Path]] = {}

    def of(self, case: Case) -> set[Path]:
        if (modules := modules_named(case)) not in self._in_sources:
            self._in_sources[modules] = {
                file
                for source in find_sources(modules).own.values()
                if source.suffix == ".py"
                for file in _existing(
                    strings_in(source.read_bytes()), [source.parent, *self._folders]
                )
            }
        in_params = _existing(strings_of([case.params, case.grid]), self._folders)
        return self._in_sources[modules] | in_params


def _existing(names: Iterator[str], folders: list[Path]) -> set[Path]:
    files = {folder / name for name in set(names) for folder in folders}
    return {file for file in files if os.path.isfile(file) and os.access(file, os.R_OK)}


def strings_in(source: bytes) -> Iterator[str]:
    with contextlib.suppress(SyntaxError, ValueError):  # then nothing can have imported it
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def strings_of(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_of(part)
