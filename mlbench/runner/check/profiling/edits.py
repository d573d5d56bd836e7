"""The edited functions inside a kernel. numba compiles them into it, so no profiler sees them."""

import ast
import contextlib
import functools
import re
from collections import defaultdict
from pathlib import Path

from mlbench.runner.check.sides import Side
from mlbench.runner.provenance.code import files_at

_COMPILING_DECORATOR = re.compile(r"jit|kernel|helper|overload|intrinsic|vectorize")


class CompiledFunctions:
    """They are matched by name alone, which can only add an edited function, never lose one."""

    def __init__(self, old: Side, new: Side) -> None:
        self._sides = old, new

    def edited_within(self, kernel: str) -> tuple[str, ...]:
        old, new = self._definitions
        reached, pending = set(), [kernel]
        while pending:
            if (name := pending.pop()) in new and name not in reached:
                reached.add(name)
                pending += [word for function in new[name] for word in _names_in(function)]
        inner = sorted(reached - {kernel})
        return tuple(name for name in inner if _code(old.get(name, [])) != _code(new[name]))

    @functools.cached_property
    def _definitions(self) -> list[dict[str, list[ast.FunctionDef]]]:
        return [*map(_compiled_functions, self._sides)]


def _compiled_functions(side: Side) -> dict[str, list[ast.FunctionDef]]:
    found = defaultdict(list)
    for module, home in side.homes.items():
        for place in side.tree / home / module, side.tree / home / f"{module}.py":
            for file in files_at(place).values():
                for node in _top_level(file):
                    if isinstance(node, ast.FunctionDef) and _is_compiled(node):
                        found[node.name].append(node)
    return dict(found)


def _top_level(file: Path) -> list[ast.stmt]:
    with contextlib.suppress(SyntaxError, ValueError):  # then nothing can have imported it
        return ast.parse(file.read_bytes()).body if file.suffix == ".py" else []
    return []


def _is_compiled(function: ast.FunctionDef) -> bool:
    return any(_COMPILING_DECORATOR.search(ast.unparse(one)) for one in function.decorator_list)


def _names_in(function: ast.FunctionDef) -> set[str]:
    nodes = [*ast.walk(function)]
    plain = {node.id for node in nodes if isinstance(node, ast.Name)}
    return plain | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def _code(functions: list[ast.FunctionDef]) -> set[str]:
    return {*map(ast.dump, functions)}
