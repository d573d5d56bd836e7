"""A figure as a file, or as part of a page. The same figure always gives the same bytes."""

import base64
import io
import warnings
from typing import BinaryIO

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from mlbench.report.content.model import Chart, DotPlot, Panel, RankDiagram, RegionMaps
from mlbench.report.plots.charts import INK, draw_chart
from mlbench.report.plots.dots import draw_dots
from mlbench.report.plots.ranks import draw_ranks
from mlbench.report.plots.regions import draw_regions

# Journals refuse the Type 3 fonts that a PDF would have by default.
_TEXT_AND_IDS = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "mlbench"}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save(panel: Panel, file: BinaryIO, format: str, stands_alone: bool = True) -> None:
    # The reset keeps out the user's matplotlibrc, which could send names through TeX.
    with (
        matplotlib.style.context(_TEXT_AND_IDS, after_reset=True),
        warnings.catch_warnings(
            action="ignore", category=UserWarning
        ),  # letters that its font lacks
    ):
        figure, metadata = _draw(panel, stands_alone), _NO_DATE.get(format)
        figure.savefig(file, format=format, metadata=metadata, transparent=not stands_alone)


def _draw(panel: Panel, stands_alone: bool) -> Figure:
    match panel:
        case Chart():
            return draw_chart(panel, stands_alone)
        case DotPlot():
            return draw_dots(panel)
        case RankDiagram():
            return draw_ranks(panel)
        case RegionMaps():
            return draw_regions(panel)


def inline_svg(panel: Panel) -> Markup:
    """Its lettering takes the page's colour, which follows dark mode."""
    save(panel, file := io.BytesIO(), "svg", stands_alone=False)
    rest = file.getvalue().decode().partition("<svg")[2].replace(INK, "currentColor")
    return Markup('<svg role="img" aria-label="{}"').format(panel.title) + Markup(rest)


def inline_png(maps: RegionMaps) -> str:
    save(maps, file := io.BytesIO(), "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
