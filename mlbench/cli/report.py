"""`mlbench report`: show a saved run again."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlbench.cli.options import Details
from mlbench.cli.output import PIPED_WIDTH, print_table
from mlbench.cli.plot import Plot, draw_regions
from mlbench.errors import InputError

if TYPE_CHECKING:
    from mlbench.results.record import Result


class ReportFormat(StrEnum):
    table = "table"
    md = "md"
    csv = "csv"
    latex = "latex"
    html = "html"


_BY_ENDING = {**ReportFormat.__members__, "tex": ReportFormat.latex, "htm": ReportFormat.html}


def report(
    file: Annotated[Path, Argument(metavar="RESULT.json", help="A file that `run` saved.")],
    format: Annotated[
        ReportFormat | None, Option(help="Default: by the ending of --out, or else table.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here instead.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="A library, an algorithm, or `fastest`.")
    ] = None,
    plot: Plot = None,
    details: Details = False,
) -> None:
    """Report a saved run as a table, Markdown, CSV, LaTeX or a web page.

    \b
    mlbench report results/run.json --details
    mlbench report results/run.json --format md --out table.md
    mlbench report results/run.json --out report.html
    mlbench report results/stacking.json --plot regions.png
    """
    from mlbench.data.streams.atomic import atomic_write
    from mlbench.results import storage
    from mlbench.results.analysis.speedup import change_baseline

    result = storage.load(file)
    if out and out.exists() and out.samefile(file):
        raise InputError("this is the result file itself. Give --out another name.", out)
    if plot:
        draw_regions(result, plot)
    if baseline:
        change_baseline(result, baseline)
    format = format or _BY_ENDING.get(out.suffix[1:].lower() if out else "", ReportFormat.table)
    if format == ReportFormat.table and out is None:
        print_table(result, details)
    elif out is None:
        print(_render(result, format, details), end="")
    else:
        with atomic_write(out) as written:
            written.write(_render(result, format, details).encode())


def _render(result: "Result", format: ReportFormat, details: bool) -> str:
    from mlbench.report.content.assembly import assemble
    from mlbench.report.content.cases import case_table
    from mlbench.report.formats import csv, latex, markdown, terminal

    match format:
        case ReportFormat.table:
            return terminal.render_terminal(assemble(result, details), PIPED_WIDTH).plain + "\n"
        case ReportFormat.md:
            return markdown.render_markdown(assemble(result, details))
        case ReportFormat.csv:
            return csv.render_csv(case_table(result))
        case ReportFormat.latex:
            return latex.render_latex(assemble(result, details))
        case ReportFormat.html:
            from mlbench.report.formats.html import render_html  # loads matplotlib

            content = assemble(result, in_full=True)
            return render_html(content, result.config.name or "run", result.started)
