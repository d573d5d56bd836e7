"""Where reports go: the terminal, or a pipe that is taken to be 80 columns wide."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlbench.report.content.model import Content
    from mlbench.results.record import Result

PIPED_WIDTH = 80


def page_width() -> int:
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        return int(columns)
    return (os.get_terminal_size(1).columns if sys.stdout.isatty() else 0) or PIPED_WIDTH


def print_content(content: Sequence[Content]) -> None:
    from rich.console import Console

    from mlbench.report.formats.terminal import render_terminal

    # rich's own reading of NO_COLOR would keep bold and dim.
    console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto")
    console.print(
        render_terminal(content, page_width(), bool(console.color_system)), soft_wrap=True
    )


def print_table(result: Result, details: bool) -> None:
    from mlbench.report.content.assembly import assemble

    print_content(assemble(result, details))
