"""`mlbench compare`: judge one saved run against another."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mlbench.cli.shared.output import print_content
from mlbench.errors import InputError

if TYPE_CHECKING:
    from mlbench.results.gate.comparison import Comparison


class ComparisonFormat(StrEnum):
    table = "table"
    md = "md"


Threshold = Annotated[
    str, Option(metavar="SHARE", help="The least slow-down that counts, as in 10% or 0.1.")
]
AllowInconclusive = Annotated[
    bool, Option("--allow-inconclusive", help="Exit with 0, not 3, for noise and new cases.")
]
FormatOption = Annotated[ComparisonFormat, Option(help="md is Markdown, for a pull request.")]


def compare(
    old: Annotated[Path, Argument(metavar="OLD.json", help="The run to hold the other against.")],
    new: Annotated[Path, Argument(metavar="NEW.json", help="The run to judge.")],
    threshold: Threshold = "10%",
    allow_inconclusive: AllowInconclusive = False,
    ignore_times: Annotated[
        bool, Option("--ignore-times", help="Judge only errors, objectives and work counts.")
    ] = False,
    format: FormatOption = ComparisonFormat.table,
) -> None:
    """Say which cases got slower, faster or worse between two saved runs.

    \b
    mlbench compare old.json new.json
    mlbench compare old.json new.json --threshold 25% --format md
    """
    share = parse_threshold(threshold)
    from mlbench.results import storage
    from mlbench.results.gate.comparison import Rules, compare_results

    comparison = compare_results(storage.load(old), storage.load(new), Rules(share, ignore_times))
    conclude(comparison, format, allow_inconclusive)


def parse_threshold(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        value = float(number)
    except ValueError:
        value = 0
    if not 0 < value < 1e6:
        raise InputError(f"--threshold should be above 0, as in 10% or 0.1, not {text!r:.40}.")
    if "%" in text:
        return value / 100
    if value >= 1:
        raise InputError(
            f"--threshold {number} is ambiguous. Write {value:g}% or {100 * value:g}%."
        )
    return value


def conclude(comparison: Comparison, format: ComparisonFormat, allow_inconclusive: bool) -> None:
    from mlbench.report.content.comparison import describe_comparison
    from mlbench.report.formats.markdown import render_markdown

    if format == ComparisonFormat.md:
        print(render_markdown(describe_comparison(comparison, is_for_a_page=True)), end="")
    else:
        print_content(describe_comparison(comparison, is_for_a_page=False))
    raise typer.Exit(comparison.exit_code(allow_inconclusive))
