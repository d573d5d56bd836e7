"""The options that `compare`, `check` and `history` share, and how the first two end."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlbench.cli.shared.output import print_content
from mlbench.errors import InputError
from mlbench.results.gate.rules import Rules

if TYPE_CHECKING:
    from mlbench.results.gate.comparison import Comparison

THRESHOLD, MEMORY_THRESHOLD = f"{Rules.threshold:.0%}", f"{Rules.memory_threshold:.0%}"
MEMORY_FLOOR = f"{Rules.memory_floor / 1e6:g}"


class ComparisonFormat(StrEnum):
    table = "table"
    md = "md"


ConfigArgument = Annotated[str, Argument(help="A YAML file, or a shipped name such as ci.")]
Threshold = Annotated[
    str, Option(metavar="SHARE", help="The least slow-down that counts, as in 10% or 0.1.")
]
MemoryThreshold = Annotated[
    str, Option(metavar="SHARE", help="The least growth in peak memory that counts.")
]
MemoryFloor = Annotated[
    str, Option(metavar="MB", help="A growth in peak memory must also be over this.")
]
AllowInconclusive = Annotated[
    bool, Option("--allow-inconclusive", help="Exit with 0, not 3, for noise and new cases.")
]
FormatOption = Annotated[ComparisonFormat, Option(help="md is Markdown, for a pull request.")]


def parse_rules(threshold: str, memory_threshold: str, memory_floor: str) -> Rules:
    shares = parse_threshold(threshold), parse_threshold(memory_threshold, "--memory-threshold")
    if not (megabytes := _positive(memory_floor.strip().upper().removesuffix("MB"))):
        raise InputError(f"--memory-floor should be in MB and above 0, not {memory_floor!r:.40}.")
    return Rules(*shares, megabytes * 1e6)


def parse_threshold(text: str, option: str = "--threshold") -> float:
    number = text.strip().removesuffix("%")
    if not (value := _positive(number)):
        raise InputError(f"{option} should be above 0, as in 10% or 0.1, not {text!r:.40}.")
    if "%" in text:
        return value / 100
    if value >= 1:
        raise InputError(f"{option} {number} is ambiguous. Write {value:g}% or {100 * value:g}%.")
    return value


def _positive(text: str) -> float | None:
    try:
        return value if 0 < (value := float(text)) < 1e6 else None
    except ValueError:
        return None


def print_comparison(comparison: Comparison, format: ComparisonFormat) -> None:
    from mlbench.report.content.gate.comparison import describe_comparison
    from mlbench.report.formats.markdown import render_markdown

    if format == ComparisonFormat.md:
        print(render_markdown(describe_comparison(comparison, is_for_a_page=True)), end="")
    else:
        print_content(describe_comparison(comparison, is_for_a_page=False))
