"""The options and checks that several commands share."""

import math
import sys
from typing import Annotated

from typer import Option

from mlbench.errors import InputError

INPUT_HELP = "A data file, - for standard input, or mnist:train or mnist:test."
Format = Annotated[
    str | None,
    Option(metavar="NAME", help="Read it as arff, libsvm, csv, tsv, parquet or mlb."),
]
Target = Annotated[
    str | None, Option(metavar="NAME", help="The column to predict. Default: the last.")
]
Ignore = Annotated[
    list[str] | None, Option(metavar="NAME", help="Leave this column out. Can be repeated.")
]
Keep = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Use a column that would be left out. Can be repeated."),
]
Missing = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="What a missing CSV cell holds, in place of NA and ?. Repeatable."),
]
Only = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Run only these algorithms. Repeatable.")
]
Threads = Annotated[
    int | None, Option(metavar="N", min=1, max=1024, help="Threads for every library.")
]
Details = Annotated[
    bool, Option("--details", help="Also show intervals, ties, memory, work and notes on method.")
]


def comma_separated(values: list[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, ",".join(values or ()).split(","))))


def require_seconds(option: str, seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"{option} should be a number of seconds above 0, not {seconds:g}.")


def require_unix(command: str) -> None:
    """Workers are paused and ended by signals to their process groups, which Windows lacks."""
    if sys.platform == "win32":
        raise InputError(
            f"`mlbench {command}` needs Linux or macOS. On Windows, run it under WSL. "
            "`load`, `convert`, `report`, `compare` and the estimators work here."
        )
