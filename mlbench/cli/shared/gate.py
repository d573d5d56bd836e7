"""The options that `compare`, `check` and `history` share, and how the first two end."""

import math
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlbench.cli.shared.output import print_content
from mlbench.errors import InputError
from mlbench.results.gate.rules import Rules

if TYPE_CHECKING:
    from mlbench.results.gate.comparison import Comparison

THRESHOLD, MEMORY_THRESHOLD = f"{Rules.threshold:.0%}", f"{Rules.memory_threshold:.0%}"
MEMORY_FLOOR = Rules.memory_floor / 1e6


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
    float, Option(metavar="MB", help="A growth in peak memory must also be over this.")
]
AllowInconclusive = Annotated[
    bool, Option("--allow-inconclusive", help="Exit with 0, not 3, for noise and new cases.")
]
FormatOption = Annotated[ComparisonFormat, Option(help="md is Markdown, for a pull request.")]


def parse_rules(threshold: str, memory_threshold: str, memory_floor: float) -> Rules:
    shares = parse_threshold(threshold), parse_threshold(memory_threshold, "--memory-threshold")
    if not 0 < memory_floor < math.inf:
        raise InputError(f"--memory-floor should be a number of MB above 0, not {memory_floor:g}.")
    return Rules(*shares, memory_floor * 1e6)


def parse_threshold(text: str, option: str = "--threshold") -> float:
    number = text.strip().removesuffix("%")
    try:
        value = float(number)
    except ValueError:
        value = 0
    if not 0 < value < 1e6:
        raise InputError(f"{option} should be above 0, as in 10% or 0.1, not {text!r:.40}.")
    if "%" in text:
        return value / 100
    if value >= 1:
        raise InputError(f"{option} {number} is ambiguous. Write {value:g}% or {100 * value:g}%.")
    return value


def print_comparison(comparison: Comparison, format: ComparisonFormat) -> None:
    from mlbench.report.content.gate.comparison import describe_comparison
    from mlbench.report.formats.markdown import render_markdown

    if format == ComparisonFormat.md:
        print(render_markdown(describe_comparison(comparison, is_for_a_page=True)), end="")
    else:
        print_content(describe_comparison(comparison, is_for_a_page=False))
