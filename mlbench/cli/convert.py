"""`mlbench convert`: write a data file in another format."""

import os
import sys
from typing import Annotated

from typer import Argument, Option

from mlbench.cli.shared.options import (
    INPUT_HELP,
    Format,
    Ignore,
    Keep,
    Missing,
    Target,
    comma_separated,
)
from mlbench.wording import printable

_OUTPUT_HELP = (
    "A name ending in .arff, .svm, .csv, .tsv, .parquet or .mlb, or - for standard output. "
    "Add .gz, .bz2 or .xz to compress text."
)
_DROP_HELP = "Accept the loss of weights, groups, labels, strings or dates; commas join several."


def convert(
    source: Annotated[str, Argument(metavar="IN", help=INPUT_HELP)],
    destination: Annotated[str, Argument(metavar="OUT", help=_OUTPUT_HELP)],
    format: Format = None,
    to: Annotated[
        str | None, Option(metavar="NAME", help="Write this format, whatever OUT is called.")
    ] = None,
    target: Target = None,
    ignore: Ignore = None,
    keep: Keep = None,
    missing: Missing = None,
    drop: Annotated[list[str] | None, Option(metavar="WHAT", help=_DROP_HELP)] = None,
) -> None:
    """Convert a data file to another format, refusing to lose anything.

    \b
    mlbench convert mnist:train train.svm
    mlbench convert big.arff.gz big.mlb
    mlbench convert iris.arff iris.svm --drop labels
    """
    from mlbench.data.convert import conversion
    from mlbench.data.streams.progress import ByteBar
    from mlbench.wording import counted

    with ByteBar(printable(os.path.basename(source))) as bar:
        written = conversion.convert(
            source,
            destination,
            format=format,
            to=to,
            target=target,
            ignore=ignore or (),
            keep=keep or (),
            missing=missing,
            drop=comma_separated(drop),
            on_progress=bar.show,
        )
    for note in written.notes:
        print(printable(note), file=sys.stderr)
    if destination != "-":
        shape = f"{counted(written.rows, 'row')} × {counted(len(written.attributes), 'feature')}"
        print(f"Wrote {printable(destination)}: {shape}")
