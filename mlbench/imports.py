"""What a Python file imports, found without running it."""

import ast
import contextlib
from collections.abc import Iterator


def imported_names(source: bytes, package: str = "") -> set[str]:
    """The dotted names in its import statements, wherever those stand.

    `from a import b` gives `a.b`, which may or may not be a module. Relative imports start from
    `package`, and without one they are left out.
    """
    names: set[str] = set()
    with contextlib.suppress(SyntaxError, ValueError):  # then nothing can have imported it
        for node in _statements(ast.parse(source)):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                start = package.rsplit(".", node.level - 1)[0] if node.level else None
                module = ".".join(filter(None, [start, node.module]))
                names.update(f"{module}.{alias.name}" for alias in node.names)
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk` without the expressions, which hold no import and take most of its time."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)
