"""`mlbench run`: carry out a config, or the suite that suits a data file, and print its table."""

import contextlib
import shlex
import signal
import sys
import time
from contextlib import AbstractContextManager
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mlbench.cli.plot import Plot, draw_regions, plot_format
from mlbench.cli.shared.options import (
    Details,
    Format,
    Ignore,
    Keep,
    Missing,
    Only,
    Threads,
    comma_separated,
    require_seconds,
    require_unix,
)
from mlbench.cli.shared.output import print_table
from mlbench.cli.shared.predictions import check_predictions, save_predictions
from mlbench.errors import InputError
from mlbench.metrics.registry import METRIC_NAMES
from mlbench.tasks.registry import TASK_NAMES, find_task
from mlbench.wording import printable

if TYPE_CHECKING:
    from mlbench.cli.shared.progress import Progress
    from mlbench.experiment.config.resolve import Overrides
    from mlbench.experiment.planning.plan import Plan
    from mlbench.runner.executors.launch import ForkServer
    from mlbench.runner.run import Run

TaskName = StrEnum("TaskName", sorted(TASK_NAMES))  # type: ignore[misc]


class Copies(StrEnum):
    together = "together"
    allow = "allow"


def run(
    context: typer.Context,
    config: Annotated[
        str,
        Argument(
            metavar="FILE", help="A data file, a YAML config, or a shipped name such as digits."
        ),
    ],
    only: Only = None,
    libraries: Annotated[str | None, Option(metavar="A,B", help="The libraries to run.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="A library, an algorithm, or `fastest`.")
    ] = None,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Use this data instead of the config's.")
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="Test rows for the data file.")
    ] = None,
    target: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="What to predict. Default: the column class, label or target, or else the last.",
        ),
    ] = None,
    ignore: Ignore = None,
    keep: Keep = None,
    missing: Missing = None,
    group: Annotated[
        str | None,
        Option(metavar="NAME", help="Keep rows that share this column's value together."),
    ] = None,
    copies: Annotated[
        Copies | None, Option(help="`allow` splits and scores copies of a row like any other rows.")
    ] = None,
    format: Format = None,
    task: Annotated[
        TaskName | None,
        Option(help="Take the target for classes or for a quantity, or run k-means without it."),
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(METRIC_NAMES)}.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="S", help="Seconds for the whole run. For a data file: 120.")
    ] = None,
    save_config: Annotated[
        Path | None,
        Option(metavar="FILE.yaml", help="Write the config that repeats a data file's run."),
    ] = None,
    plot: Plot = None,
    threads: Threads = None,
    repeats: Annotated[
        int | None, Option(metavar="N", min=1, max=1000, help="Times to run each case.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="S", help="Seconds a sample.")] = None,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, max=2**31 - 1, help="For splits and models.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.json", help="Default: a new file in results/.")
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save every held-out prediction: .csv or .parquet."),
    ] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Run only what --out, or this config's newest result, is missing."),
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the cases on this Dask scheduler.")
    ] = None,
    details: Details = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the config; print the plan.")] = False,
) -> None:
    """Compare algorithms on a data file, or run a config's experiments.

    \b
    mlbench run mydata.arff
    mlbench run loans.csv --target default --ignore id --metric auc --budget 30
    mlbench run digits
    mlbench run mnist --only 'kmeans.*' --libraries mlbench,sklearn,onedal
    mlbench run digits --data train.arff --test test.arff
    """
    require_unix("run")
    started = time.monotonic()
    require_seconds("--timeout", timeout)
    require_seconds("--budget", budget)
    if plot:
        plot_format(plot)
    if save_config and save_config.suffix.lower() not in (".yaml", ".yml"):
        raise InputError("a config's name must end in .yaml or .yml.", save_config)
    if predictions:
        check_predictions(predictions, resume)
    servers = {} if dry_run or scheduler else context.with_resource(_early_servers(threads))
    from mlbench.cli.shared.progress import Progress
    from mlbench.experiment.config.resolve import Overrides
    from mlbench.experiment.config.shipped import find_config, is_data_file
    from mlbench.experiment.planning.plan import make_plan

    overrides = Overrides(
        only=comma_separated(only),
        libraries=None if libraries is None else comma_separated([libraries]),
        baseline=baseline,
        threads=threads,
        repeats=repeats,
        timeout=timeout,
        seed=seed,
        data=data,
        test=test,
        target=target,
        ignore=tuple(ignore or ()),
        keep=tuple(keep or ()),
        missing=None if missing is None else tuple(missing),
        group=group,
        copies=copies and copies.value,
        format=format,
        metric=metric,
        budget=budget,
        task=task and task.value,
    )
    progress, is_data = Progress(), is_data_file(config)
    path = Path(config) if is_data else find_config(config)
    if is_data:
        plan, compiling = _plan_for_data(path, overrides, save_config, progress)
        started += compiling
    elif save_config or (task and not find_task(task).is_supervised):
        flag = "--save-config" if save_config else f"--task {task}"
        raise InputError(f"{flag} goes with a data file, not with a config.")
    else:
        plan = make_plan(path, overrides)
    plan.started = started
    if predictions:
        from mlbench.runner.predictions.files import check_unused

        check_unused(predictions, plan, [path, out, plot, save_config])
    if dry_run:
        from mlbench.report.preview import render_plan

        print(render_plan(plan))
    else:
        from mlbench.runner.predictions.spool import Spool
        from mlbench.runner.run import Run

        is_part = overrides.only or overrides.libraries is not None
        plan_all = partial(_plan_all, path, overrides, is_data) if is_part else None
        with contextlib.closing(Spool()) if predictions else contextlib.nullcontext() as spool:
            running = Run(plan, out, progress, resume, scheduler, plan_all, spool, servers)
            raise typer.Exit(_carry_out(running, progress, details, plot, predictions, is_data))


def _early_servers(threads: int | None) -> AbstractContextManager[dict[int, ForkServer]]:
    """So that the workers' slow imports are done beside this process's own."""
    import joblib

    from mlbench.runner.executors.launch import fork_servers

    return fork_servers(threads or joblib.cpu_count())


def _plan_all(path: Path, overrides: Overrides, is_data: bool, libraries: tuple[str, ...]) -> Plan:
    from mlbench.experiment.auto.one_file import propose
    from mlbench.experiment.planning.plan import make_plan

    wider = replace(overrides, only=(), libraries=libraries)
    return propose(path, wider).plan if is_data else make_plan(path, wider)


def _plan_for_data(
    file: Path, overrides: Overrides, save_to: Path | None, progress: Progress
) -> tuple[Plan, float]:
    """The plan, and the seconds that went on compiling the file's reader for the first time."""
    from mlbench.data.streams.atomic import atomic_write
    from mlbench.experiment.auto.one_file import propose
    from mlbench.runner.child.compilation import CompilerWatch

    compiler = CompilerWatch(lambda busy: None, progress.compiling)
    compiler.listen()
    progress.loading(file.name)
    proposal = propose(file, overrides, save_to)
    if save_to:
        with atomic_write(save_to) as written:
            written.write(proposal.config_text.encode())
        print(f"Saved {printable(str(save_to))}", file=sys.stderr)
    return proposal.plan, compiler.seconds if compiler.compiled else 0


def _interrupt_once(number: int, frame: object) -> None:
    """A second Ctrl-C must not cut short the cleaning up and saving that the first one began."""
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.SIG_IGN)
    raise KeyboardInterrupt


def _carry_out(
    running: Run,
    progress: Progress,
    details: bool,
    plot: Path | None,
    predictions: Path | None,
    offers_predict: bool,
) -> int:
    from mlbench.results.analysis.agreement import check_agreement
    from mlbench.results.analysis.recommendation import scored

    interrupted = False
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, _interrupt_once)
    try:
        running.carry_out()
    except KeyboardInterrupt:
        interrupted = True
        if running.result:
            running.save()
    finally:
        progress.clear()
        # Even if the disk is full, what was measured is shown.
        if running.result and any(case.has_run for case in running.result.rows):
            print_table(running.result, details)
    if running.result is None:
        return 130
    print(f"Saved {printable(str(running.path))}", file=sys.stderr)
    models = [case for case in scored(running.result.rows) if not case.is_yardstick]
    if offers_predict and not interrupted and any(case.task_entry.is_supervised for case in models):
        saved = printable(shlex.quote(str(running.path)))
        print(f"Next: mlbench predict {saved} NEW_FILE", file=sys.stderr)
    if predictions and not interrupted:
        save_predictions(running, predictions)
    if plot and not interrupted:
        draw_regions(running.result, plot)
    cases = running.result.cases
    crashed = any(case.status == "failed" for case in cases)
    disagreed = any(agreement.difference for agreement in check_agreement(cases))
    is_empty = not any(case.measured for case in running.result.rows)
    return 130 if interrupted else int(crashed or disagreed or is_empty)
