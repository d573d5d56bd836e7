"""Files that a case may read besides its data, such as weights or a table of settings."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mlbench.runner.code import find_sources, nodes_of

Hashes = list[tuple[str, str]]


def named_in_sources(modules: Iterable[str], folders: list[str]) -> Hashes:
    """Each string in the user's code is tried as a path, from its own folder and from `folders`."""
    return _hash_existing(
        (folder, node.value)
        for file in find_sources(modules).own.values()
        for node in nodes_of(file)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for folder in (str(file.parent), *folders)
    )


def named_in_params(params: object, folders: list[str]) -> Hashes:
    return _hash_existing((folder, text) for text in _strings_of(params) for folder in folders)


def _strings_of(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings_of(part)


def _hash_existing(places: Iterable[tuple[str, str]]) -> Hashes:
    hashes = []
    for name, file in {(name, Path(folder, name)) for folder, name in places}:
        if os.path.isfile(file) and os.access(file, os.R_OK):
            with file.open("rb") as content:
                hashes.append((name, hashlib.file_digest(content, "sha256").hexdigest()))
    return sorted(hashes)
