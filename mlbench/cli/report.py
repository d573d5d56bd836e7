"""`mlbench report`: show saved runs again."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlbench.cli.plot import Plot, draw_figures, draw_regions
from mlbench.cli.shared.options import Details
from mlbench.cli.shared.output import PIPED_WIDTH, print_table
from mlbench.errors import InputError

if TYPE_CHECKING:
    from mlbench.results.record import Result


class ReportFormat(StrEnum):
    table = "table"
    md = "md"
    csv = "csv"
    latex = "latex"
    html = "html"
    github_action_benchmark = "github-action-benchmark"
    bencher = "bencher"


_BY_ENDING = {
    **{f".{format}": format for format in ("md", "csv", "html", "latex")},
    ".tex": "latex",
    ".markdown": "md",
    ".htm": "html",
    ".txt": "table",
    "": "table",
}
_NOT_TEXT = (".pdf", ".png", ".svg", ".jpg", ".docx", ".xlsx", ".parquet")


def report(
    files: Annotated[
        list[Path], Argument(metavar="RESULT.json...", help="One or more files that `run` saved.")
    ],
    format: Annotated[
        ReportFormat | None, Option(help="Default: by the ending of --out, or else table.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here instead.")] = None,
    folds: Annotated[bool, Option("--folds", help="As CSV, with a line for each fold.")] = False,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each figure there, as a PDF.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="A library, an algorithm, or `fastest`.")
    ] = None,
    plot: Plot = None,
    details: Details = False,
) -> None:
    """Report saved runs as a table, Markdown, CSV, LaTeX, a web page, or JSON for a tracker.

    \b
    mlbench report results/run.json --details
    mlbench report results/run.json --out report.html
    mlbench report first.json second.json --out study.tex --figures figures
    mlbench report results/stacking.json --plot regions.png
    """
    format = _chosen_format(format, out, folds)

    from mlbench.data.streams.atomic import atomic_write
    from mlbench.results import storage
    from mlbench.results.analysis.speedup import change_baseline
    from mlbench.results.merging import merge

    result = merge([(file, storage.load(file)) for file in files])
    if out and out.exists() and any(map(out.samefile, files)):
        raise InputError("this is the result file itself. Give --out another name.", out)
    if baseline:
        change_baseline(result, baseline)
    if plot:
        draw_regions(result, plot)
    if figures:
        draw_figures(result, figures)
    if format == ReportFormat.table and out is None:
        print_table(result, details)
    elif out is None:
        print(_render(result, format, details, folds), end="")
    else:
        with atomic_write(out) as written:
            written.write(_render(result, format, details, folds).encode())


def _chosen_format(given: ReportFormat | None, out: Path | None, folds: bool) -> ReportFormat:
    ending = out.suffix.lower() if out else ""
    if ending == ".json" and given is None:
        advice = "Add --format github-action-benchmark or --format bencher."
        raise InputError(f"there are two kinds of JSON report. {advice}", out)
    if ending in _NOT_TEXT or (given is None and ending not in _BY_ENDING):
        advice = "End it in .txt, .md, .csv, .tex or .html. For PDFs of the figures: --figures DIR."
        raise InputError(f"a report cannot be a {ending} file. {advice}", out)
    format = given or ReportFormat("csv" if folds and not ending else _BY_ENDING[ending])
    if folds and format != ReportFormat.csv:
        raise InputError("--folds goes with --format csv.")
    return format


def _render(result: Result, format: ReportFormat, details: bool, folds: bool) -> str:
    from mlbench.report.content.assembly import assemble
    from mlbench.report.content.cases import case_table, fold_table
    from mlbench.report.formats import csv, latex, markdown, terminal, trackers

    match format:
        case ReportFormat.table:
            return terminal.render_terminal(assemble(result, details), PIPED_WIDTH).plain + "\n"
        case ReportFormat.md:
            return markdown.render_markdown(assemble(result, details))
        case ReportFormat.csv:
            return csv.render_csv(fold_table(result) if folds else case_table(result))
        case ReportFormat.latex:
            if latex.needs_unicode(text := latex.render_latex(assemble(result, details))):
                advice = "Compile with LuaLaTeX or XeLaTeX, and a font that has them."
                print(f"Some names have letters that are not Latin. {advice}", file=sys.stderr)
            return text
        case ReportFormat.github_action_benchmark:
            return trackers.render_action_benchmark(result)
        case ReportFormat.bencher:
            return trackers.render_bencher(result)
        case ReportFormat.html:
            from mlbench.report.formats.html import render_html  # loads matplotlib

            content = assemble(result, in_full=True)
            return render_html(content, result.config.name or "run", result.started)
