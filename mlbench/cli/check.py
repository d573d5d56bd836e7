"""`mlbench check`: time the working tree against a commit."""

import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from mlbench.cli.shared import gate
from mlbench.cli.shared.options import Only, Threads, comma_separated, require_seconds, require_unix
from mlbench.errors import InputError
from mlbench.results.gate.rules import Rules

# `git bisect run` takes any other failure for a bad commit.
_SKIP_THIS_COMMIT = 125


def check(
    config: gate.ConfigArgument,
    against: Annotated[str, Option(metavar="GIT_REF", help="The commit to compare with.")],
    only: Only = None,
    threads: Threads = None,
    threshold: gate.Threshold = gate.THRESHOLD,
    memory_threshold: gate.MemoryThreshold = gate.MEMORY_THRESHOLD,
    memory_floor: gate.MemoryFloor = gate.MEMORY_FLOOR,
    patience: Annotated[
        float, Option(metavar="S", help="Seconds to go on with cases that are too noisy to decide.")
    ] = Rules.patience,
    profile: Annotated[
        bool, Option("--profile", help="List the functions in which a slower case lost its time.")
    ] = False,
    allow_inconclusive: gate.AllowInconclusive = False,
    format: gate.FormatOption = gate.ComparisonFormat.table,
) -> None:
    """Time the working tree, uncommitted edits included, against a commit.

    \b
    mlbench check bench.yaml --against main --profile
    mlbench check bench.yaml --against HEAD --threshold 25% --format md
    """
    require_unix("check")
    require_seconds("--patience", patience)
    rules = replace(gate.parse_rules(threshold, memory_threshold, memory_floor), patience=patience)
    sys.dont_write_bytecode = True  # checking the config imports from the user's checkout
    from mlbench.experiment.config.resolve import Overrides
    from mlbench.experiment.config.shipped import find_config
    from mlbench.runner.check.opening import open_workspace
    from mlbench.runner.notices import notify
    from mlbench.runner.provenance import repository

    root = repository.find_root(Path.cwd())
    is_bisecting = repository.is_bisecting(root)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        path, commit = find_config(config), repository.resolve_commit(root, against)
        overrides = Overrides(only=comma_separated(only), threads=threads)
        with open_workspace(root, path, overrides) as workspace:
            from mlbench.runner.check.run import Check

            comparison = Check(workspace, path, commit, against).run(rules, profile)
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    except InputError as error:
        if not is_bisecting:
            raise
        notify(str(error))
    else:
        gate.print_comparison(comparison, format)
        if not is_bisecting or comparison.can_steer_a_bisection:
            raise typer.Exit(comparison.exit_code(allow_inconclusive))
    notify(f"Exit code {_SKIP_THIS_COMMIT} has `git bisect run` skip this commit.")
    raise typer.Exit(_SKIP_THIS_COMMIT)
