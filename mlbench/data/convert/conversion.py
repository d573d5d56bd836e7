"""Convert between formats in constant memory: one pass to outline the data, one to write it."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from mlbench.data import limits
from mlbench.data.convert.losses import DROPPABLE, find_losses
from mlbench.data.convert.outline import Outline, read_outline
from mlbench.data.formats import registry as formats
from mlbench.data.opening import Place, open_reader, shown_name
from mlbench.data.reader import Block, Hints, Reader, columns_of_kind
from mlbench.data.selection import selected
from mlbench.data.streams import compression
from mlbench.data.streams.atomic import atomic_write
from mlbench.data.streams.source import OnProgress
from mlbench.errors import InputError
from mlbench.wording import quoted, suggestion

_WIDEST = {"arff": limits.ARFF_ATTRIBUTES} | dict.fromkeys(
    ("csv", "tsv", "parquet"), limits.TABLE_COLUMNS
)


def convert(
    source: Place,
    destination: Place,
    *,
    format: str | None = None,
    to: str | None = None,
    target: str | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    missing: Iterable[str] | None = None,
    drop: Iterable[str] = (),
    on_progress: OnProgress | None = None,
) -> Outline:
    """Write `source` to `destination`, in the format `to` or the one that its name shows.

    Refuses to lose anything that `drop` does not name. Returns an outline of what was written.
    """
    to, dropped = _output_format(destination, to), set(drop)
    hints = Hints.of(target, ignore, keep, missing)
    for name in dropped - set(DROPPABLE):
        raise InputError(f"{quoted(name)} cannot be dropped. {suggestion(name, DROPPABLE)}")
    if os.path.isfile(source) and os.path.isfile(destination):  # noqa: SIM102
        if os.path.samefile(source, destination):
            raise InputError("is the input too. Write to another file.", destination)
    file = shown_name(source)
    with (
        _output(destination, to) as output,
        open_reader(source, format, hints, several_passes=True, on_progress=on_progress) as opened,
    ):
        reader = selected(opened[0], hints, file)
        outline = read_outline(reader)
        _check(reader, outline, to, dropped, file)
        if to == "libsvm" and (strings := columns_of_kind(reader.attributes, "string")):
            reader = selected(
                reader, Hints.of(None, (reader.attributes[at].name for at in strings)), file
            )
            outline = replace(outline, attributes=reader.attributes)
        if destination != "-":
            outline.scratch_folder = Path(os.path.realpath(destination)).parent
        blocks = _unchanged(reader.blocks(), outline.rows, file)
        formats.writer_function(to)(output, outline, blocks)
    return outline


def _output_format(destination: Place, given: str | None) -> str:
    format = formats.format_named(given) if given else formats.format_of_suffix(str(destination))
    if format is None:
        raise InputError(
            "its name shows no format. End it in .arff, .svm, .csv, .tsv, .parquet or .mlb, "
            "or use --to.",
            "<stdout>" if destination == "-" else destination,
        )
    return format


@contextlib.contextmanager
def _output(destination: Place, format: str) -> Iterator[BinaryIO]:
    packing = compression.SUFFIXES.get(Path(destination).suffix.lower())
    if format in ("mlb", "parquet") and (packing or destination == "-"):
        raise InputError(f"{format} is written only to an uncompressed file.", destination)
    if destination == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_write(destination) as file, compression.compressing(file, packing) as output:
        yield output


def _check(reader: Reader, outline: Outline, to: str, dropped: set[str], file: str) -> None:
    if (width := len(outline.attributes) + 1) > _WIDEST.get(to, width):
        message = f"its {width:,} columns are over the limit of {_WIDEST[to]:,} for {to}."
        raise InputError(f"{message} Use LIBSVM or .mlb.", file)
    if to == "libsvm" and outline.target.kind == "string":
        message = f"the target {quoted(outline.target.name)} is text, and LIBSVM needs a number."
        raise InputError(f"{message} Choose another with --target.", file)
    if to == "libsvm" and outline.rows == 0:
        raise InputError("holds no rows, and LIBSVM holds nothing else.", file)
    losses = {k: why for k, why in find_losses(reader, outline, to).items() if k not in dropped}
    if losses:
        advice = f"Add --drop {','.join(losses)} to accept that, or write .mlb, which keeps it all."
        raise InputError(f"as {to}, {'; '.join(losses.values())}. {advice}", file)


def _unchanged(blocks: Iterable[Block], rows: int, file: str) -> Iterator[Block]:
    for block in blocks:
        rows -= len(block.y)
        yield block
    if rows:
        raise InputError("changed while it was being read.", file)
