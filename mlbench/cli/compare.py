"""`mlbench compare`: judge one saved run against another."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mlbench.cli.shared import gate


def compare(
    old: Annotated[Path, Argument(metavar="OLD.json", help="The run to hold the other against.")],
    new: Annotated[Path, Argument(metavar="NEW.json", help="The run to judge.")],
    threshold: gate.Threshold = gate.THRESHOLD,
    memory_threshold: gate.MemoryThreshold = gate.MEMORY_THRESHOLD,
    memory_floor: gate.MemoryFloor = gate.MEMORY_FLOOR,
    allow_inconclusive: gate.AllowInconclusive = False,
    ignore_times: Annotated[
        bool, Option("--ignore-times", help="Judge only errors, objectives and work counts.")
    ] = False,
    format: gate.FormatOption = gate.ComparisonFormat.table,
) -> None:
    """Say which cases got slower, larger or worse between two saved runs.

    \b
    mlbench compare old.json new.json
    mlbench compare old.json new.json --threshold 25% --format md
    """
    rules = gate.parse_rules(threshold, memory_threshold, memory_floor)
    from mlbench.results import storage
    from mlbench.results.gate.comparison import compare_results

    rules = replace(rules, ignore_times=ignore_times)
    comparison = compare_results(storage.load(old), storage.load(new), rules)
    gate.print_comparison(comparison, format)
    raise typer.Exit(comparison.exit_code(allow_inconclusive))
