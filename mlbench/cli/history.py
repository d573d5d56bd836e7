"""`mlbench history`: find the commits at which a case's time, memory or score changed."""

import math
import os
import signal
import sys
import time
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from mlbench.cli.shared import gate
from mlbench.cli.shared.options import Only, Threads, comma_separated, require_seconds, require_unix
from mlbench.cli.shared.output import print_content
from mlbench.errors import InputError
from mlbench.results.gate.rules import Rules

if TYPE_CHECKING:
    from mlbench.results.gate.history import History


class HistoryFormat(StrEnum):
    table = "table"
    md = "md"
    html = "html"
    json = "json"


def history(
    config: gate.ConfigArgument,
    since: Annotated[str, Option(metavar="GIT_REF", help="The commit to start from.")],
    only: Only = None,
    threads: Threads = None,
    threshold: gate.Threshold = gate.THRESHOLD,
    memory_threshold: gate.MemoryThreshold = gate.MEMORY_THRESHOLD,
    memory_floor: gate.MemoryFloor = gate.MEMORY_FLOOR,
    budget: Annotated[
        float | None, Option(metavar="S", help="Stop after this many seconds, with what it has.")
    ] = None,
    format: Annotated[HistoryFormat, Option(help="What to print.")] = HistoryFormat.table,
    json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    out: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Also write a .md, .html or .json file. Repeatable."),
    ] = None,
) -> None:
    """Find the commits at which a case's time, memory or score changed.

    \b
    mlbench history bench.yaml --since v1.0
    mlbench history bench.yaml --since HEAD~200 --budget 300 --out history.html
    """
    require_unix("history")
    require_seconds("--budget", budget)
    rules = gate.parse_rules(threshold, memory_threshold, memory_floor)
    if json and format not in (HistoryFormat.table, HistoryFormat.json):
        raise InputError(f"--json and --format {format} cannot both be printed. Use --out for one.")
    files = {path: _format_of(path) for path in out or ()}
    ends = time.monotonic() + (budget or math.inf)
    sys.dont_write_bytecode = True  # checking the config imports from the user's checkout
    from mlbench.experiment.config.resolve import Overrides
    from mlbench.experiment.config.shipped import find_config
    from mlbench.runner.check.opening import open_workspace
    from mlbench.runner.provenance import log, repository

    for number in signal.SIGINT, signal.SIGTERM:  # a job in the background starts without SIGINT
        signal.signal(number, signal.default_int_handler)
    root = repository.find_root(Path.cwd())
    overrides = Overrides(only=comma_separated(only), threads=threads)
    commits = log.commits_since(root, since)
    try:
        with open_workspace(root, find_config(config), overrides) as workspace:
            from mlbench.runner.check.history.run import search_history

            found = search_history(workspace, commits, rules, ends)
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not lose it
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    _report(found, rules, HistoryFormat.json if json else format, files, Path(config).stem)
    if found.was_interrupted:
        raise typer.Exit(130)
    raise typer.Exit(3 if found.is_blind else 0)


def _format_of(path: Path) -> HistoryFormat:
    ending = path.suffix.lower().removeprefix(".")
    if ending not in ("md", "html", "json"):
        raise InputError("its name should end in .md, .html or .json.", path)
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError("cannot be written. Name a file in a folder that exists.", path)
    return HistoryFormat(ending)


def _report(
    found: History, rules: Rules, format: HistoryFormat, files: dict[Path, HistoryFormat], name: str
) -> None:
    from mlbench.data.streams.atomic import atomic_write
    from mlbench.report.content.gate.history import describe_history
    from mlbench.report.formats.markdown import render_markdown

    def render(format: HistoryFormat) -> str:
        if format == HistoryFormat.json:
            return found.model_dump_json(indent=2, ensure_ascii=True) + "\n"
        content = describe_history(found, rules, is_for_a_page=True)
        if format == HistoryFormat.md:
            return render_markdown(content)
        from mlbench.report.formats.html import render_html  # loads matplotlib

        now = datetime.now().astimezone().isoformat(timespec="seconds")
        return render_html(content, f"The history of {name}", now)

    if format == HistoryFormat.table:
        print_content(describe_history(found, rules, is_for_a_page=False))
    else:
        print(render(format), end="")
    for path, kind in files.items():
        with atomic_write(path) as written:
            written.write(render(kind).encode())
