"""Write ARFF that Weka reads: sparse rows if the input is sparse, and the target last."""

import re
from collections.abc import Iterable
from typing import BinaryIO

from mlbench.data.convert.outline import Outline
from mlbench.data.dataset import Attribute
from mlbench.data.formats.cell_text import (
    CellFormatter,
    concatenate,
    join_rows,
    number_texts,
    write_lines,
)
from mlbench.data.reader import Block, as_sparse

_NEEDS_QUOTES = re.compile(r"""[\0- ,%{}'"\\\x7f]|^\??\Z""")
_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\"", "%": r"\%"}
)


def write_arff(file: BinaryIO, outline: Outline, blocks: Iterable[Block]) -> None:
    unit = "s" if outline.date_unit == "s" else "ms"
    file.write(f"@relation {_quote(outline.name)}\n\n".encode(errors="replace"))
    for column in outline.columns:
        file.write(f"@attribute {_quote(column.name)} {_type(column, unit)}\n".encode())
    file.write(b"\n@data\n")
    formatter = CellFormatter(outline, _quote, missing="?", infinity="Infinity", unit=unit)
    for block in blocks:
        if outline.sparse:
            X = as_sparse(block.X)
            pairs = concatenate(
                X.indices, " ", formatter.spell(X.data, X.indices, block.strings), ","
            )
            target = formatter.spell_target(block)
            parts = ["{", join_rows(pairs, X.indptr, ""), f"{X.shape[1]} ", target, "}"]
        else:
            parts = [formatter.dense_rows(block, ",")]
        if block.weights is not None:
            parts += [",{", number_texts(block.weights, "?"), "}"]
        write_lines(file, *parts)


def _quote(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'" if _NEEDS_QUOTES.search(text) else text


def _type(column: Attribute, date_unit: str) -> str:
    if column.kind == "nominal":
        return "{" + ",".join(map(_quote, column.values)) + "}"
    if column.kind == "date":
        return f"""date "yyyy-MM-dd'T'HH:mm:ss{".SSS" if date_unit == "ms" else ""}\""""
    return column.kind
