"""A result as each format's text."""

from mlbench.report.content.assembly import assemble
from mlbench.report.content.cases import case_table
from mlbench.report.formats.csv import render_csv
from mlbench.report.formats.latex import render_latex
from mlbench.report.formats.markdown import render_markdown
from mlbench.report.formats.terminal import render_terminal


def as_text(result, page=80, details=False):
    return render_terminal(assemble(result, details), page).plain


def as_markdown(result, details=False):
    return render_markdown(assemble(result, details))


def as_latex(result):
    return render_latex(assemble(result))


def as_csv(result):
    return render_csv(case_table(result))
