"""What a format cannot hold. Its writer leaves that out, so the user must agree first."""

import numpy as np

from mlbench.data.convert.outline import Outline
from mlbench.data.dataset import Numbered
from mlbench.data.formats.delimited.spelling import survives
from mlbench.data.formats.libsvm.writer import all_numbers, labels_as_numbers
from mlbench.data.reader import NO_GROUP, Reader, as_dense, columns_of_kind
from mlbench.wording import listed, quoted

DROPPABLE = ("weights", "groups", "labels", "strings", "dates")
_CHANGES = "would be read back as missing, or without its outer spaces"


def find_losses(reader: Reader, outline: Outline, format: str) -> dict[str, str]:
    """What would be lost, by its name in `DROPPABLE`, and what dropping it means."""
    losses = {}
    if outline.weighted and format not in ("arff", "mlb"):
        losses["weights"] = "the row weights would be left out"
    if outline.largest_group > NO_GROUP and format not in ("libsvm", "mlb"):
        losses["groups"] = "the qid of each row would be left out"
    if format == "libsvm":
        losses |= _libsvm_losses(outline)
    elif format in ("csv", "tsv"):
        losses |= _csv_losses(reader, outline)
    if format == "arff" and outline.date_unit not in ("s", "ms"):
        losses["dates"] = "dates would be cut to whole milliseconds"
    elif format in ("csv", "tsv", "parquet") and outline.date_unit is None:
        losses["dates"] = "dates would be rounded to whole microseconds"
    return losses


def _libsvm_losses(outline: Outline) -> dict[str, str]:
    # LIBSVM's own columns are all numeric, and there can be millions.
    columns = [outline.target] if isinstance(outline.attributes, Numbered) else outline.columns
    losses = {}
    if names := [c.name for c in columns if c.kind == "nominal" and labels_as_numbers(c) is None]:
        losses["labels"] = f"the labels of {listed(names)} would become 0, 1, 2 and so on"
    if names := [column.name for column in columns if column.kind == "string"]:
        losses["strings"] = f"{listed(names)} would be left out, being text"
    if names := [column.name for column in columns if column.kind == "date"]:
        losses["dates"] = f"the dates of {listed(names)} would become seconds since 1970"
    return losses


def _csv_losses(reader: Reader, outline: Outline) -> dict[str, str]:
    losses = {}
    for column in outline.columns:
        if changed := [label for label in column.values if not survives(label)]:
            losses["labels"] = f"the label {quoted(changed[0])} of {quoted(column.name)} {_CHANGES}"
        elif column.values and labels_as_numbers(column) is None and all_numbers(column.values):
            losses["labels"] = f"labels of {quoted(column.name)} that are equal numbers would merge"
    strings = columns_of_kind(outline.attributes, "string")
    for block in reader.blocks() if outline.string_cells else ():
        codes = as_dense(block.X[:, strings])
        codes = np.append(codes, block.y if outline.target.kind == "string" else [])
        for code in np.unique(codes[~np.isnan(codes)]).astype(int).tolist():
            if not survives(block.strings[code]):
                return losses | {"strings": f"the string {quoted(block.strings[code])} {_CHANGES}"}
    return losses
