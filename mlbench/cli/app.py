"""The commands, gathered into one program."""

from typing import Annotated

import typer

from mlbench.cli.check import check
from mlbench.cli.compare import compare
from mlbench.cli.compile import compile_kernels
from mlbench.cli.convert import convert
from mlbench.cli.history import history
from mlbench.cli.list import list_algorithms
from mlbench.cli.load import load
from mlbench.cli.predict import predict
from mlbench.cli.report import report
from mlbench.cli.run import run
from mlbench.cli.schema import schema

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run)
app.command()(predict)
app.command()(load)
app.command()(convert)
app.command("list")(list_algorithms)
app.command()(report)
app.command()(compare)
app.command()(check)
app.command()(history)
app.command("compile")(compile_kernels)
app.command()(schema)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"mlbench {version('mlbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Benchmark classical machine learning on your own data.

    \b
    mlbench run mydata.arff
    mlbench run digits
    """
