"""Write CSV or TSV with a header, `NA` for what is missing, and the target last."""

import functools
import re
from collections.abc import Iterable
from typing import BinaryIO

from mlbench.data.convert.outline import Outline
from mlbench.data.formats.cell_text import CellFormatter, write_lines
from mlbench.data.formats.delimited.spelling import NA, guard_name, guard_text, is_code
from mlbench.data.reader import Block, dense_blocks

# Every separator is quoted, so that the reader cannot take the wrong one.
_NEEDS_QUOTES = re.compile('[,;|\t"\r\n\ufeff]|^sep=')


def write_csv(
    file: BinaryIO, outline: Outline, blocks: Iterable[Block], separator: str = ","
) -> None:
    names = (_quote(guard_name(column.name)) for column in outline.columns)
    file.write(f"{separator.join(names)}\n".encode())
    formatter = CellFormatter(
        outline, lambda text: _quote(guard_text(text)), NA, "inf", unit=outline.date_unit or "us"
    )
    for block in blocks:
        for part in dense_blocks(block):
            write_lines(file, formatter.dense_rows(part, separator))


write_tsv = functools.partial(write_csv, separator="\t")


def _quote(text: str) -> str:
    """Labels that are like NA get quotes, which shows that a bare NA is no label."""
    needs_quotes = _NEEDS_QUOTES.search(text) or is_code(text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text or NA
