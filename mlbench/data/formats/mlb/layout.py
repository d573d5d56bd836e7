"""The members of a `.mlb` file, and its header."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, get_args

from mlbench.data import limits
from mlbench.data.dataset import Attribute, Kind, Numbered
from mlbench.errors import InputError
from mlbench.wording import quoted

VERSION = 1
HEADER = "header.json"
# Members hold `X`, or its CSR parts `data`, `indices` and `indptr`; then `y`; and if they are
# needed `weights`, `groups`, and `strings` (UTF-8 bytes) with `string_starts`.
ALIGNMENT = 64
_KINDS = get_args(Kind)


def encode_header(name: str, attributes: Sequence[Attribute], target: Attribute) -> bytes:
    described: Any
    if isinstance(attributes, Numbered):
        described = {"first_index": attributes.indices.start, "count": len(attributes)}
    else:
        described = [asdict(attribute) for attribute in attributes]
    header = {"format": "mlbench", "version": VERSION, "name": name}
    return json.dumps(header | {"attributes": described, "target": asdict(target)}).encode()


def decode_header(text: bytes, file: str) -> tuple[str, Sequence[Attribute], Attribute]:
    """The name, attributes and target. Raises ValueError, KeyError or TypeError if malformed."""
    header = json.loads(text)
    if header["format"] != "mlbench":
        raise ValueError("its header is another program's")
    if header["version"] != VERSION:
        found = f"is .mlb version {quoted(str(header['version']))}, and this mlbench reads version"
        raise InputError(f"{found} {VERSION}. Upgrade mlbench.", file)
    described, target = header["attributes"], _attribute(header["target"])
    if not isinstance(described, dict):
        return str(header["name"]), tuple(map(_attribute, described)), target
    first, count = described["first_index"], described["count"]
    if first not in (0, 1) or not 0 <= count <= limits.LIBSVM_INDEX + 1:
        raise ValueError("its width is out of range")
    return str(header["name"]), Numbered(range(first, first + count)), target


def _attribute(described: dict[str, Any]) -> Attribute:
    attribute = Attribute(described["name"], described["kind"], tuple(described["values"]))
    if attribute.kind not in _KINDS:
        raise ValueError("an attribute has an unknown kind")
    "".join([attribute.name, *attribute.values]).encode()  # raises unless all are proper text
    return attribute
