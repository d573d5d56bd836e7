"""A YAML file as plain values, with the line that each came from.

Scalars are read as people mean them, not as YAML 1.1 does: `1e-4` is a number, `010` is ten, and
`2024-01-01` is text.
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mlbench.errors import InputError

MAX_BYTES = 256 * 1024
MAX_VALUES = 100_000  # once aliases are expanded
MAX_DEPTH = 50

Place = tuple[str | int, ...]

_WORDS = {
    **dict.fromkeys(["", "~", "null", "none"], None),
    **dict.fromkeys(["true", "yes", "on"], True),
    **dict.fromkeys(["false", "no", "off"], False),
}
_WORD = re.compile(r"\w[\w.]*")
_INTEGER = re.compile(r"[-+]?[0-9](_?[0-9]){0,30}")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


@dataclass
class Document:
    path: Path
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def error(self, place: Place, message: str) -> InputError:
        """An error at the line of `place`, or of the nearest thing that holds it."""
        if not self.lines:  # it was made in memory, from the command line
            return InputError(message)
        while place and place not in self.lines:
            place = place[:-1]
        return InputError(message, self.path, self.lines.get(place, 1))


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}.", path) from error
    if len(content) > MAX_BYTES:
        raise InputError(f"a config may be at most {MAX_BYTES // 1024} KiB. Is this one?", path)
    document = Document(path)
    if root := _compose(content, path):
        document.value = _convert(root, (), document)
    document.lines.setdefault((), 1)
    return document


def _compose(content: bytes, path: Path) -> yaml.Node | None:
    try:
        # The base loader resolves no scalars: every plain one comes back as text.
        return yaml.compose(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        problem = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in problem:
            problem = "it holds a tab. Use spaces"
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if (space := content.find("\N{NO-BREAK SPACE}".encode())) >= 0:
            problem = "it holds a no-break space. Use plain spaces"
            line = content[:space].count(b"\n") + 1
        raise InputError(f"this is not valid YAML: {problem}.", path, line) from error
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise InputError("this is not plain UTF-8 text. Save it as UTF-8.", path, line) from error
    except RecursionError:
        raise InputError(f"it is nested more than {MAX_DEPTH} deep.", path) from None


def _convert(node: yaml.Node, place: Place, document: Document) -> Any:
    document.lines.setdefault(place, node.start_mark.line + 1)
    if len(place) > MAX_DEPTH:
        raise document.error(place, f"this is nested more than {MAX_DEPTH} deep, or holds itself.")
    if len(document.lines) > MAX_VALUES:
        raise document.error(place, f"the file expands to more than {MAX_VALUES:,} values.")
    if node.tag.removeprefix("tag:yaml.org,2002:") not in ("str", "seq", "map"):
        raise document.error(place, f"tags such as {node.tag!r} are not read. Remove it.")
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _scalar(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*place, at), document) for at, item in enumerate(node.value)]
    return _mapping(node, place, document)


def _mapping(node: yaml.Node, place: Place, document: Document) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError("a key must be a single word.", document.path, line)
        inner = (*place, key.value)
        if key.value in mapping:
            message = f"{key.value!r} is already given on line {document.lines[inner]}. Keep one."
            raise InputError(message, document.path, line)
        document.lines[inner] = line
        mapping[key.value] = _convert(value, inner, document)
    merged = mapping.pop("<<", [])
    for source in merged if isinstance(merged, list) else [merged]:
        if not isinstance(source, dict):
            raise document.error((*place, "<<"), "`<<` merges only `key: value` pairs.")
        mapping = source | mapping
    return mapping


def _scalar(text: str) -> Any:
    # Lower-case `none` stays a word, as in `cache: none`; Python's `None` is null.
    if text != "none" and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return text


def as_yaml(value: Any) -> str:
    """Text that `read_document` reads back as `value`, with each scalar on one line."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> yaml.Node:
        node: Any = super().represent_data(data)
        if isinstance(data, str) and (_scalar(data) != data or not _WORD.fullmatch(data)):
            node.style = '"'
        elif isinstance(data, list):
            node.flow_style = not any(isinstance(item, dict) for item in data)
        return node
