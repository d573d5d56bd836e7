"""`mlbench check`: time the working tree against a commit."""

import signal
import sys
from typing import Annotated

import typer
from typer import Argument, Option

from mlbench.cli.compare import (
    AllowInconclusive,
    ComparisonFormat,
    FormatOption,
    Threshold,
    conclude,
    parse_threshold,
)
from mlbench.cli.shared.options import Only, Threads, comma_separated, require_unix


def check(
    config: Annotated[str, Argument(help="A YAML file, or a shipped name such as ci.")],
    against: Annotated[str, Option(metavar="GIT_REF", help="The commit to compare with.")],
    only: Only = None,
    threads: Threads = None,
    threshold: Threshold = "10%",
    allow_inconclusive: AllowInconclusive = False,
    format: FormatOption = ComparisonFormat.table,
) -> None:
    """Time the working tree, uncommitted edits included, against a commit.

    \b
    mlbench check bench.yaml --against main
    mlbench check bench.yaml --against HEAD --threshold 25% --format md
    """
    require_unix("check")
    share = parse_threshold(threshold)
    sys.dont_write_bytecode = True  # checking the config imports from the user's checkout
    from mlbench.experiment.config.resolve import Overrides
    from mlbench.experiment.config.shipped import find_config
    from mlbench.runner.check.run import check_against

    overrides = Overrides(only=comma_separated(only), threads=threads)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        comparison = check_against(find_config(config), overrides, against, share)
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    conclude(comparison, format, allow_inconclusive)
