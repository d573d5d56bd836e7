"""One web page that needs no other file and no network."""

from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from mlbench.report.content.model import Content, Table
from mlbench.report.formats.fitting import pieces
from mlbench.report.plots.charts import colour
from mlbench.report.plots.saving import inline_png, inline_svg
from mlbench.wording import printable

_MOST_COLUMNS = 15  # more would scroll sideways on a desktop


def render_html(content: Sequence[Content], name: str, started: str) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mlbench.report.formats"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(svg=inline_svg, png=inline_png, colour=colour, pieces=_pieces)
    templates.tests["a"] = lambda part, kind: type(part).__name__ == kind
    page = templates.get_template("page.html").render(content=content, name=name, started=started)
    # References keep the page whole in whatever encoding a shell redirects it.
    return page.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _pieces(table: Table) -> list[Table]:
    return pieces(table, lambda piece: len(piece.columns) <= _MOST_COLUMNS)


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
