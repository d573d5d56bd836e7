"""`mlbench report`: show a saved run again."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlbench.cli.output import PIPED_WIDTH, print_table
from mlbench.cli.plot import Plot, check_plot_name, draw_regions
from mlbench.cli.run import Details
from mlbench.errors import InputError


class Format(StrEnum):
    table = "table"
    md = "md"
    csv = "csv"
    latex = "latex"
    html = "html"


_BY_ENDING = {**Format.__members__, "tex": Format.latex, "htm": Format.html}


def report(
    file: Annotated[Path, Argument(metavar="RESULT.json", help="A file that `run` saved.")],
    format: Annotated[
        Format | None, Option(help="Default: by the ending of --out, or else table.")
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
    from mlbench.report.markdown import render_markdown
    from mlbench.report.spreadsheet import render_csv
    from mlbench.report.table import render_table
    from mlbench.results import storage
    from mlbench.results.analysis.speedup import change_baseline

    result = storage.load(file)
    if out and out.exists() and out.samefile(file):
        raise InputError("this is the result file itself. Give --out another name.", out)
    if plot:
        check_plot_name(plot)
        draw_regions(result, plot)
    if baseline:
        change_baseline(result, baseline)
    format = format or _BY_ENDING.get(out.suffix[1:].lower() if out else "", Format.table)
    if format == Format.table and out is None:
        print_table(result, details)
        return
    match format:
        case Format.table:
            text = render_table(result, PIPED_WIDTH, details).plain + "\n"
        case Format.md:
            text = render_markdown(result, details)
        case Format.csv:
            text = render_csv(result)
        case Format.latex:
            from mlbench.report.latex import render_latex

            text = render_latex(result, details)
        case Format.html:
            from mlbench.report.page import render_page

            text = render_page(result)
    if out is None:
        print(text, end="")
    else:
        with atomic_write(out) as written:
            written.write(text.encode())
